"""Finds where a mesh, and a set of pieces, first touch a copy of themselves or an obstacle."""
