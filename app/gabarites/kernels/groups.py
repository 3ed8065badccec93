"""The groups in which kernels are compiled, so that a program waits only for those that it uses."""

from enum import Enum, auto


class KernelGroup(Enum):
    """A set of kernels that one kind of work needs. They are listed in the order that the window needs."""

    LOAD = auto()  # reading and standing up a model
    COLLIDE = auto()  # the broad phase, and contacts between capsules
    RESOLVE = auto()  # pulling subjects apart
    QUERY = auto()  # questions about one subject or one pair
    SOLIDS = auto()  # boxes and hulls
    MESHES = auto()  # triangles, for exact queries and scenery
    WALLS = auto()  # static subjects
    STEP = auto()  # moving subjects through time
    DRIVING = auto()  # standing on the floor, and driving over it
    FIT = auto()  # fitting pieces to a mesh, and measuring their error
    SCENERY = auto()  # moving among the triangles of scenery
    BATCHES = auto()  # many poses or rays at once
    RIGS = auto()  # links and trailers
    SWEEPS = auto()  # the least gap along a path, and the encounters of a recorded run
    MESH_SWEEPS = auto()  # the least gap along a path, for triangles


# Preparing a kernel also prepares those that it calls, except the ones in these groups. Only some scenes
# reach them, so they are prepared when a scene has such a shape, or a static subject.
OPTIONAL_GROUPS = (
    KernelGroup.SOLIDS,
    KernelGroup.MESHES,
    KernelGroup.WALLS,
    KernelGroup.SCENERY,
    KernelGroup.MESH_SWEEPS,
)
