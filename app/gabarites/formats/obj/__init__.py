"""Reads Wavefront OBJ files and their MTL material libraries."""
