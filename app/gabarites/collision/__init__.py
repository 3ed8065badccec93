"""Finds what touches what, over the tables of a scene. Moves nothing."""
