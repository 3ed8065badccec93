"""Makes a model of a mesh: stands it up, scales it, and applies its settings."""
