"""Stands vehicles on the floor, and drives them over it. It is kinematic: nothing falls or sways."""
