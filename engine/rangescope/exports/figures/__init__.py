"""Maps for a talk or a paper: stills and films."""
