"""Finds the shaders and the built-in models, in a wheel or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parents[1]

SHADERS = _ROOT / "shaders"
MODELS = _ROOT / "models"
BUILT_IN = "builtin:"


def built_in_or(name: str, folder: Path) -> Path:
    """Return the path of a model: one of ours for a name such as `builtin:sedan.obj`, else from `folder`."""
    return MODELS / name.removeprefix(BUILT_IN) if name.startswith(BUILT_IN) else folder / name
