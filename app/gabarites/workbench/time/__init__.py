"""Time in the viewer: stepping the scene, and going back to earlier moments."""
