"""The compiled search for agents that come near each other, between their samples too."""
