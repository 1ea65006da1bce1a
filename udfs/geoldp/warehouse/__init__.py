"""The server side: loading reports, building and publishing."""
