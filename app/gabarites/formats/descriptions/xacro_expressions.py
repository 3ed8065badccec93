"""Evaluates the expressions of a xacro file without Python's `eval`, which xacro itself would use."""

import ast
import math
from collections.abc import Callable
from typing import Any

import simpleeval
import xacro

_LONGEST_RANGE = 100_000
_MOST_BITS = 10_000  # of a power of whole numbers
_BUILT_IN = (
    *(abs, all, any, bool, dict, divmod, enumerate, filter, float, frozenset, int, len, list, map),
    *(max, min, ord, reversed, round, set, slice, sorted, str, sum, tuple, zip),
)
_UNBOUNDED_MATH = ("comb", "factorial", "perm")


class _EveryName:
    """Allows any attribute of a namespace or a YAML mapping, whose attributes are the file's own names."""

    def __contains__(self, name: str) -> bool:
        return True


_ATTRIBUTES = simpleeval.BASIC_ALLOWED_ATTRS | {
    xacro.NameSpace: _EveryName(),
    xacro.YamlDictWrapper: _EveryName(),
    xacro.YamlListWrapper: simpleeval.BASIC_ALLOWED_ATTRS[list],
}


def evaluate(expression: str, symbols: Any) -> Any:
    """Return the value of an expression, whose names are looked up in a table of xacro's."""
    evaluator = simpleeval.EvalWithCompoundTypes(names=symbols, allowed_attrs=_ATTRIBUTES)
    evaluator.functions = symbols
    evaluator.operators[ast.Pow] = _power
    return evaluator.eval(expression, ast.parse(expression.strip(), mode="eval").body)


def global_symbols(load_yaml: Callable[[str], Any], absolute: Callable[[str], str]) -> dict[str, Any]:
    """Return the names that every expression may use. Only the two given functions know of files."""
    python: dict[str, Any] = {function.__name__: function for function in _BUILT_IN}
    python |= {"range": _range, "isinstance": _is_instance}
    maths = {name: value for name, value in vars(math).items() if name[0] != "_"}
    for name in _UNBOUNDED_MATH:
        del maths[name]
    files = {"load_yaml": load_yaml, "abs_filename": absolute, "dotify": xacro.YamlDictWrapper}
    usual = xacro.create_global_symbols()["xacro"]
    own = files | {name: usual[name] for name in ("arg", "fatal", "tokenize")}
    own |= dict.fromkeys(("message", "warning", "error", "print_location"), _say_nothing)
    symbols: dict[str, Any] = python | maths | files
    for name, members in (("python", python), ("math", maths), ("xacro", own)):
        symbols[name] = xacro.NameSpace()
        symbols[name].update(members)
    return symbols


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and base.bit_length() * exponent > _MOST_BITS:
        raise OverflowError("the power is too large")
    return base**exponent


def _range(*bounds: int) -> range:
    if len(range(*bounds)) > _LONGEST_RANGE:
        raise OverflowError(f"a range may have at most {_LONGEST_RANGE:,} numbers")
    return range(*bounds)


def _is_instance(value: Any, kinds: Any) -> bool:
    """Return `isinstance`, which simpleeval withholds though it is harmless where `type` is withheld too."""
    return isinstance(value, kinds)


def _say_nothing(*_: Any, **__: Any) -> str:
    return ""
