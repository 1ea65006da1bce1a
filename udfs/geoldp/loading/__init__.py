"""Loading files of reports and of tallies into the warehouse."""
