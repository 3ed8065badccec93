"""Reads and writes scene files, and keeps track of the models that they name."""
