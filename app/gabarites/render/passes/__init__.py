"""The render passes, a module each."""
