"""Capsules in the formats of other engines."""
