"""Faster arithmetic, chosen by what the processor has. Each kernel gives the plain answer, up to rounding."""
