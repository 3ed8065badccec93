"""Fits gabarites to a mesh, and measures their contact error.

Other layers call `fit.py`, `error.py` and `snags.py`. Under them, `approaches.py` and `first_touch.py` find
where meshes and pieces first touch, and `search/` moves pieces until the two agree.
"""
