"""Splits a model into the links that its joints move."""
