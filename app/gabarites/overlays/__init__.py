"""Debug drawings, as plain arrays."""
