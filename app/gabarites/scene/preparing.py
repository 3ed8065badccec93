"""Gets a scene ready to run, so that no frame has to wait for a compiler or for a BVH."""

from gabarites.collision.tables import STATIC
from gabarites.kernels.registry import KernelGroup, prepare
from gabarites.scene.forms import Form, form_for
from gabarites.scene.kernel_groups import ON_DEMAND, contents_of, groups_to_run
from gabarites.scene.scene import Scene, state_of


def kernel_groups_of(scene: Scene, *, exact: bool = False, steps: bool = False) -> set[KernelGroup]:
    """Return the kernel groups needed to collide and resolve the scene, and to step it if `steps`.

    An exact scene is also picked and measured by batches of rays and poses.
    """
    store = state_of(scene).store
    contents = contents_of(store.sources, form_for(exact))._replace(
        static_subjects=bool(store["traits"][:, STATIC].any()), joints=store.has_joints
    )
    return groups_to_run(contents, resolves=True, steps=steps, batches=exact)


def prepare_meshes(scene: Scene, *, exact: bool = False) -> None:
    """Build the scene's BVHs and hulls, and load those of its kernels that are not compiled ahead.

    On another thread, pass it a `twin_of` the scene: the results are cached by mesh, so the scene gains too.
    """
    forms = (Form.PIECES, Form.MESH, Form.HULL) if exact else (Form.PIECES,)
    for form in forms:
        state_of(scene).store.shapes_in(form)
    prepare(*kernel_groups_of(scene, exact=exact) & ON_DEMAND)
