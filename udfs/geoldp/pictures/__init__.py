"""One period as a PNG."""
