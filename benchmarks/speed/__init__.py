"""Speed beside bare SQL and the public libraries, measured in one run: `make bench`."""
