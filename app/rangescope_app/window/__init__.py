"""The window. Widgets write to one state; the session turns it into requests; answers come back as signals."""
