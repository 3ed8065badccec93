"""A mesh in, gabarites out; and how true they are."""
