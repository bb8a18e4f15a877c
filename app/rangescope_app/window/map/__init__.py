"""The map: its basemap, its data, and its captions."""
