"""The position solver: pulls overlapping subjects apart, and keeps them out of static ones."""
