"""How accurate the maps are, beside the public libraries. docs/accuracy.md gives the method."""
