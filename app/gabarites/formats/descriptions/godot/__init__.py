"""Reads Godot 4 text scenes."""
