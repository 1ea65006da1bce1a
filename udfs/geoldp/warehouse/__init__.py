"""The server side: a project folder, loading reports, building and publishing."""
