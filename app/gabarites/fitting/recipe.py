"""Says what kind of fit is wanted, whatever its count of pieces."""

from typing import NamedTuple

HULL_VERTICES = 32
# A thin hull becomes a box, which has eight. PhysX takes no more than 255.
HULL_VERTICES_RANGE = 8, 255


class Recipe(NamedTuple):
    """The options of a fit, named as on the command line."""

    fit: str
    shapes: str = "capsule"
    mirror: bool = True
    hull_vertices: int = HULL_VERTICES

    @property
    def encloses(self) -> bool:
        """Whether the pieces must hold every triangle."""
        return self.fit == "enclose"
