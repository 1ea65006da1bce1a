"""Users' files. Reading is strict: a value is read exactly, or not at all."""
