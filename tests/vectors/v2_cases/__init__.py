"""The cases of tests/vectors/v2. Their results are written out here, and not computed by a client."""
