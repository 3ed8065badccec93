"""Reads the interchange formats of modelling programs: FBX, COLLADA, 3DS, PLY and STL."""
