"""Fits gabarites to a mesh, and measures their contact error.

Other layers call `fit.py` and `error.py`. Under them, `measure/` finds where meshes and pieces first
touch, and `search/` moves pieces until the two agree.
"""
