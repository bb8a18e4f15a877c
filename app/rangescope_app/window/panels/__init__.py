"""The controls around the map."""
