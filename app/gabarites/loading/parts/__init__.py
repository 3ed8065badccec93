"""Decides which parts of a mesh count as the vehicle."""
