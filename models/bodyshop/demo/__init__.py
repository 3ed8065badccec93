"""The models that the demos use."""
