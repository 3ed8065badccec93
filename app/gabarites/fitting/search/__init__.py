"""Searches for the set of pieces that touches most nearly where the mesh does."""
