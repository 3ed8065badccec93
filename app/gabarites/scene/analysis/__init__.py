"""Judges colliders against their meshes: for one pair, for one model, and for the three cheap tests."""
