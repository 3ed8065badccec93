"""Measures of a triangle mesh: its topology, samples, symmetry and principal axes."""
