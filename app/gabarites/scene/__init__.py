"""Scenes: the subjects of a simulation, the queries on them, and their files."""
