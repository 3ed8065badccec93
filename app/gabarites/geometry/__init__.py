"""Shapes, transforms, and the distances between simple shapes."""
