"""A bounding volume hierarchy (BVH) of oriented boxes: its build and its traversal."""
