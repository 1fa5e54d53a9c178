"""The records that every other package passes around. Each is also its own file format."""
