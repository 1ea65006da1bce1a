"""`python -m geoldp` is the `geoldp` command."""

from geoldp.cli.main import main

main(prog_name="geoldp")
