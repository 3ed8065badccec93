"""Finds the exact distance or penetration of one pair of shapes."""
