"""Finds the pairs of subjects that are near enough to be worth an exact test."""
