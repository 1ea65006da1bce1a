"""The cases of v3: local calendars, the random pick, wrong clocks and the life of a key."""
