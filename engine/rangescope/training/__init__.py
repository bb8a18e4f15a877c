"""Training: the loop, and what a geomodel learns from."""
