"""Reads the collider that a model brings, or that lies in a file beside it."""
