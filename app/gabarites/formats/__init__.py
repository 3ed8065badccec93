"""A file in, a mesh with materials out. Knows no vehicles."""
