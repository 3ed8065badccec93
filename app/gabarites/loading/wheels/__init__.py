"""Finds a vehicle's wheels from its geometry, and measures what follows from them."""
