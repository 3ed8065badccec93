"""The writers, a module for each file format."""
