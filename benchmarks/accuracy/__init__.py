"""How accurate the maps are, beside the public libraries. docs/reference/accuracy.md gives the method."""
