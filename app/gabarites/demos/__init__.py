"""Small games, each written against the public API alone."""
