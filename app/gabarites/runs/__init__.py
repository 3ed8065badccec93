"""Recorded runs: reading them, replaying them, and finding the encounters in them."""
