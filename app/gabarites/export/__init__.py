"""Writes a model's collider, with or without its mesh, in the formats of other engines."""
