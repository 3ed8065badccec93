"""The questions that a scene can be asked, and the types of its answers."""
