"""The models that can be chosen by name."""
