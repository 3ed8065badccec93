"""The built-in models and the tools that shape them.

Metres, Y up, facing +Z, with +X to the vehicle's left. Faces wind counter-clockwise seen from outside.
"""
