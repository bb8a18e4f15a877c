"""What is computed from a model: map layers, their tiles, and answers about places and areas."""
