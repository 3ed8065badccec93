"""USD, written as text."""
