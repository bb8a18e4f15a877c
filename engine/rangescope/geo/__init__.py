"""Grids, projections, areas, places and land. Nothing here imports torch."""
