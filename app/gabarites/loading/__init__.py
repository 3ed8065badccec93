"""From a model file to a model that stands upright, in metres."""
