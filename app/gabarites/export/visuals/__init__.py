"""A model's meshes and materials, as engines take them."""
