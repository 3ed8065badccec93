"""The meshes of a loaded model: its draw jobs, their normals, and its wheels and body apart."""
