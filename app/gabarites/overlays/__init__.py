"""What is drawn over a scene to explain it, as plain arrays. Nothing here needs OpenGL."""
