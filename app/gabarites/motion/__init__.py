"""Moves subjects: stepping, impacts, reactions and pulling apart."""
