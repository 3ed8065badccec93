"""The subjects of a simulation, and what can be asked of them."""
