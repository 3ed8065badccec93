"""Turns a mesh that was read from a file into a model: stands it up, scales it, and applies its settings."""
