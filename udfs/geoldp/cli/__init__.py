"""The `geoldp` command: one module for each subcommand."""
