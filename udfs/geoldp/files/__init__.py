"""Reading the tables and lists that users bring, strictly: a value is read exactly, or not at all."""
