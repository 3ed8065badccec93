"""The position solver, which pulls overlapping subjects apart."""
