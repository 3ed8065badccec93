"""Shapes, transforms and distances."""
