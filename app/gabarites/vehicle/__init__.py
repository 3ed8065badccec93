"""A vehicle's geometry, from which driving, drawing, runs and exports all work."""
