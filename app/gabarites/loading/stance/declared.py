"""Tells the user of the up axis and the unit that a file declares, which its reader has already applied."""

import math

from gabarites.formats.mesh import Convention
from gabarites.kernels.types import Floats
from gabarites.loading.options import METRES_IN, LoadOptions
from gabarites.loading.warnings import Fix, LoadWarning, Topic

_STILL_UP = math.cos(math.radians(30))  # a scan may lean, and is only levelled


def declared_in_words(up: str | None, unit: float | None) -> str | None:
    """Return a sentence that says what a file declares, or None if it declares nothing."""
    facts = []
    if up:
        facts.append(f"up {up}")
    if unit:
        facts.append(f"{unit:.6g} m a unit")
    return f"The file declares {' and '.join(facts)}. That was applied first." if facts else None


def overruled_up(convention: Convention, up: Floats) -> LoadWarning | None:
    """Return a warning if a guessed up axis is not the one that the file declares."""
    if not convention.is_y_up or up[1] > _STILL_UP:
        return None
    fact = "its shape shows that it does not stand as its file declares, so it was turned"
    return LoadWarning(fact, "--up y turns it back", Topic.AXES, Fix("Turn it back", "up", "y"))


def repeated_flags(convention: Convention, options: LoadOptions) -> list[LoadWarning]:
    """Return a warning for each option that repeats what the file declares, and so applies it twice."""
    warnings = []
    if options.up and options.up.removeprefix("+") == convention.declared_up != "y":
        declared = f"the file declares up {convention.declared_up}, and was turned to up y already"
        fact = f"{declared}, so --up {options.up} turns it twice"
        warnings.append(LoadWarning(fact, "leave that out, or give --up y"))
    unit = METRES_IN[options.units] if options.units and options.length is None else 1
    if unit != 1 and math.isclose(unit, convention.declared_unit or 1, rel_tol=1e-4):
        declared = f"the file declares its unit as {options.units}, and was scaled to metres already"
        fact = f"{declared}, so --units {options.units} scales it twice"
        warnings.append(LoadWarning(fact, "leave that out, or give --units m"))
    return warnings
