"""Measures a collider's contact error against its mesh."""
