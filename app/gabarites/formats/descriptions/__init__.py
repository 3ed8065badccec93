"""Reads descriptions: the files in which engines and simulators put meshes and collision shapes together."""
