"""Keeps subjects on their own side of static ones, which are all called walls here, scenery included.

The solver only proposes a pose. `collide_and_slide` takes the subject there, as far as all its `planes` of
contact allow. A subject that starts too deep in walls for that gets the one search of `depenetration`.
"""
