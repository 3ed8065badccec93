"""Scenery in the viewer: dropping cars in it, cutting it open, and moving cars through it."""
