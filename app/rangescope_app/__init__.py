"""The front ends of Rangescope: its command line and its window."""
