"""Reads the images of materials."""
