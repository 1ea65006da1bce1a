"""The results as files for other tools: tables for BI tools and spreadsheets, and GeoJSON."""
