"""Observations in, spatial splits, and scores."""
