"""Maps and surveys under local differential privacy."""
