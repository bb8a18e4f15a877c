"""The process in which models run, so that neither torch nor its import can ever hold up the window. No Qt here."""
