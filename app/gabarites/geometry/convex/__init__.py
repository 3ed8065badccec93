"""Queries between convex cores: SAT, GJK, EPA and the contact manifold."""
