"""The results as one interactive HTML file. Its template, style and scripts are in assets/."""
