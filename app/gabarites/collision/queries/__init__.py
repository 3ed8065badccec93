"""Answers questions about a whole scene: its contacts, rays, and batches of poses."""
