"""Stand-ins for real devices: reports from a file of check-ins, and a synthetic city."""
