"""Turns the polygons and surfaces that a reader finds into one checked triangle mesh."""
