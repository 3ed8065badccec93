"""What an engine needs to move a model: its mass, and something to stand on."""
