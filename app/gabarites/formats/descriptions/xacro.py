"""Expands a xacro file with ROS's own library, and with the defaults of its arguments.

That library trusts its input and keeps its state in globals. So it runs in a child process, where each of its
functions that evaluates Python or reads a file or the environment is replaced by one of ours.
"""

import ast
import math
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.dom import minidom
from xml.etree.ElementTree import Element

import simpleeval
import xacro
import yaml

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.decoding.isolation import isolated
from gabarites.formats.descriptions.resources import Locator
from gabarites.formats.text import whole_text
from gabarites.formats.xml import LINE, parse_xml

_PREFIX = "xacro:"
_MARKS_OF_A_TEMPLATE = {f"{_PREFIX}{name}" for name in ("macro", "include", "if", "unless")}
_SUBSTITUTION = re.compile(r"\$\{|\$\((?!find )")
_MOST_QUOTED = 300  # characters of the library's message

_LONGEST_RANGE = 100_000
_MOST_BITS = 10_000  # of a power of whole numbers
_BUILT_IN = (
    *(abs, all, any, bool, dict, divmod, enumerate, filter, float, frozenset, int, len, list, map),
    *(max, min, ord, reversed, round, set, slice, sorted, str, sum, tuple, zip),
)
_UNBOUNDED_MATH = ("comb", "factorial", "perm")


class Expanded(NamedTuple):
    """A xacro file's result, the files that it read, and the includes that it could not find."""

    root: Element
    files: list[Path]
    missing: list[str]


def is_template(path: Path, root: Element) -> bool:
    """Return whether a file needs expanding. One that was expanded may still have a stray tag of xacro's."""
    if path.suffix.lower() == ".xacro" or any(each.tag in _MARKS_OF_A_TEMPLATE for each in root.iter()):
        return True
    placed = (each for top in root.iter() if top.tag in ("link", "joint") for each in top.iter())
    texts = (text for each in placed for text in (each.text or "", *each.attrib.values()))
    return any(map(_SUBSTITUTION.search, texts))


def stray_tags(root: Element) -> list[Element]:
    """Remove xacro's tags from a file that is no template, as ROS ignores them, and return them."""
    found = [(parent, child) for parent in root.iter() for child in parent if child.tag.startswith(_PREFIX)]
    for parent, child in found:
        parent.remove(child)
    return [child for _, child in found]


def expanded(path: Path) -> Expanded:
    """Expand a xacro file. It runs no code, and reads only files of its own and of packages that it names."""
    return isolated(path, _expand, path.absolute(), size=0)


def _expand(path: Path) -> Expanded:
    return _Expansion(path).run()


class _Expansion:
    """One run of the library, in the child process."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._locator = Locator(path)
        self._files: list[Path] = []
        self._missing: list[str] = []
        self._elements = 0
        self._characters = 0
        self._place = "line 1"  # of the last element that was begun
        self._is_optional = False  # of the last include that was begun
        self._symbols = _global_symbols(self._load_yaml, self._absolute)
        self._usual = dict(vars(xacro))
        replacements = {
            "safe_eval": _evaluate,
            "_global_symbols": self._symbols,
            "eval_extension": self._substitution,
            "process_include": self._include,
            "get_include_files": self._included_files,
            "parse": self._document,
            "eval_all": self._counted_element,
            "eval_text": self._counted_text,
            "check_attrs": self._attributes,
            "handle_macro_call": self._macro_call,
        }
        if not replacements.keys() <= self._usual.keys():
            raise GabaritesError("the installed xacro is of a version that cannot be run safely")
        vars(xacro).update(replacements)

    def run(self) -> Expanded:
        """Expand the file."""
        try:
            xacro.init_stacks(str(self._path))
            document = self._document(None, str(self._path))
            xacro.process_doc(document)
            assert document.documentElement
            return Expanded(_element_of(document.documentElement), self._files, self._missing)
        except Exception as error:  # expressions raise all kinds
            causes = [f"cannot find {name}" for name in self._missing[:1]] + [self._cause(error)]
            raise GabaritesError("; ".join(causes).removeprefix(f"{self._path}: ")) from error

    def _cause(self, error: BaseException) -> str:
        """Say what went wrong, and where."""
        first = error
        while inner := getattr(first, "exc", None):
            first = inner
        if isinstance(first, RecursionError):
            return "over the limits: its macros or includes go too deep, and may call themselves"
        if isinstance(first, MemoryError):
            return "over the limits: it asks for too much memory"
        if isinstance(first, GabaritesError):
            return str(first)
        return f"{self._place}: {' '.join(str(error).split())[:_MOST_QUOTED]}"

    def _counted_element(self, node: minidom.Element, macros: Any, symbols: Any) -> None:
        self._elements += 1
        limits.check_count("expanded", self._elements, limits.DESCRIPTION_ELEMENTS, "elements")
        self._usual["eval_all"](node, macros, symbols)

    def _counted_text(self, text: str, symbols: Any) -> Any:
        value = self._usual["eval_text"](text, symbols) if "$" in text else text
        self._characters += len(value) if isinstance(value, str) else 1
        limits.check_count("expanded", self._characters, limits.XACRO_CHARACTERS, "characters")
        return value

    def _attributes(self, node: minidom.Element, required: list[str], optional: list[str]) -> list[Any]:
        """Return the attributes of one of xacro's own tags, and note its line for an error's sake."""
        self._place = node.getAttribute(LINE) or self._place
        return self._usual["check_attrs"](node, required, [*optional, LINE])[:-1]

    def _macro_call(self, node: minidom.Element, macros: Any, symbols: Any) -> bool:
        """Expand a node if it calls a macro, and return whether it has been dealt with."""
        self._place = node.getAttribute(LINE) or self._place
        if not node.tagName.startswith(_PREFIX):
            return False
        try:
            if node.tagName != f"{_PREFIX}call":
                xacro.resolve_macro(node.tagName.removeprefix(_PREFIX), macros, symbols)
        except KeyError:
            if self._missing:  # which would have defined it
                xacro.replace_node(node, by=None)
            if self._missing or self._path.suffix.lower() != ".xacro":  # or else it is a stray tag
                return True
        if node.hasAttribute(LINE):
            node.removeAttribute(LINE)
        return self._usual["handle_macro_call"](node, macros, symbols)

    def _substitution(self, text: str) -> str:
        """Return the value of a `$(...)`. The environment counts as empty, so that none of it can leak."""
        arguments = xacro.substitution_args_context["arg"]
        command, *words = text[2:-1].split() or [""]
        match command, words:
            case "find", [package]:
                return f"package://{package}"
            case "arg", [name] if name in arguments:
                return arguments[name]
            case "optenv", [_, *default]:
                return " ".join(default)
            case "dirname" | "cwd", []:
                return str(self._folder)
            case "eval", _:
                table = xacro.Table(self._symbols | {"true": True, "false": False})
                for name, value in arguments.items():
                    table[name] = value
                return str(_evaluate(" ".join(words), table))
            case "arg" | "env", _:
                raise ValueError(f"{text} has no default, and only defaults are used")
        raise ValueError(f"{text} is no substitution that xacro knows")

    @property
    def _folder(self) -> Path:
        """The folder of the file that is being expanded."""
        return Path(xacro.filestack[-1]).parent

    def _absolute(self, name: str) -> str:
        return name if "://" in name else posixpath.join(self._folder.as_posix(), name)

    def _include(self, node: minidom.Element, macros: Any, symbols: Any, expand: Any) -> None:
        self._is_optional = xacro.get_boolean_value(node.getAttribute("optional") or "0", "optional")
        self._usual["process_include"](node, macros, symbols, expand)

    def _included_files(self, name: str, symbols: Any) -> Iterator[str]:
        name = str(self._counted_text(name, symbols))
        files = self._locator.in_packages(name, self._folder)
        if "://" in name:  # another package's file of the same name is not this one
            files = [file for file in files if file != Path(xacro.filestack[-1]).resolve()]
        if not files and not self._is_optional:
            self._missing.append(name)
        return map(str, files)

    def _load_yaml(self, name: str) -> Any:
        files = self._locator.in_packages(name, self._folder)
        if not files:
            raise FileNotFoundError(f"cannot find {name} in its packages")
        for unit in xacro.ConstructUnits:
            yaml.SafeLoader.add_constructor(unit.value.tag, unit.constructor)
        return xacro.YamlListWrapper.wrap(yaml.safe_load(whole_text(self._used(files[0]))))

    def _document(self, _: None, name: str) -> minidom.Document:
        """Parse a file as every other description is, and return it in the form that the library works on."""
        file = self._used(Path(name))
        document = minidom.Document()
        suffix = "" if file == self._path else f" of {file.name.replace('$', '')}"
        document.appendChild(_node_of(parse_xml(file, numbered=True), document, suffix))
        return document

    def _used(self, file: Path) -> Path:
        limits.check_readable(file, limits.XACRO_CHARACTERS)
        if file != self._path:
            self._files.append(file)
        return file


def _node_of(element: Element, document: minidom.Document, suffix: str) -> minidom.Element:
    """Convert an element to the DOM. `suffix` follows the number of each line, to name the file."""
    node = document.createElement(element.tag)
    for name, value in element.items():
        node.setAttribute(name, value + suffix if name == LINE else value)
    if element.text and not element.text.isspace():
        node.appendChild(document.createTextNode(element.text))
    for child in element:
        node.appendChild(_node_of(child, document, suffix))
    return node


def _element_of(node: minidom.Element) -> Element:
    """Convert an element from the DOM."""
    element = Element(node.tagName, dict(node.attributes.items()))
    element.text = "".join(child.data for child in node.childNodes if isinstance(child, minidom.Text))
    element.extend([_element_of(child) for child in node.childNodes if isinstance(child, minidom.Element)])
    return element


class _EveryName:
    """Allows any attribute of a namespace or a YAML mapping, whose attributes are the file's own names."""

    def __contains__(self, name: str) -> bool:
        return True


_ATTRIBUTES = simpleeval.BASIC_ALLOWED_ATTRS | {
    xacro.NameSpace: _EveryName(),
    xacro.YamlDictWrapper: _EveryName(),
    xacro.YamlListWrapper: simpleeval.BASIC_ALLOWED_ATTRS[list],
}


def _evaluate(expression: str, symbols: Any) -> Any:
    """Return the value of an expression, whose names are looked up in a table of xacro's."""
    evaluator = simpleeval.EvalWithCompoundTypes(names=symbols, allowed_attrs=_ATTRIBUTES)
    evaluator.functions = symbols
    evaluator.operators[ast.Pow] = _power
    return evaluator.eval(expression, ast.parse(expression.strip(), mode="eval").body)


def _global_symbols(load_yaml: Callable[[str], Any], absolute: Callable[[str], str]) -> dict[str, Any]:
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
