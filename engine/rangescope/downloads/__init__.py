"""The only part of Rangescope that uses the network, and only when asked to."""
