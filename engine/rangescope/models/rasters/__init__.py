"""Rasters that a model reads at the places it is asked about."""
