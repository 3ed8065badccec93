"""The 3D views, and what the mouse does in them."""
