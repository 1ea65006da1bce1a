"""The published tables as files, for BI tools and spreadsheets."""
