"""A prefab for Unity, and the script that drives it if it is a vehicle."""
