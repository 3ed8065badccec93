"""Reads a model file into one mesh with materials. Nothing here knows about vehicles."""
