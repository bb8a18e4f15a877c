"""Models: what they are, how they are opened and how they are saved."""
