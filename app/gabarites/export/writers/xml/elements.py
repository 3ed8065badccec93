"""What the XML formats share."""

from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from gabarites.export.physics.mass import Mass
from gabarites.export.text import number


def root_of(tag: str, note: str, **attributes: str) -> Element:
    """Start a document, with the note as its first comment."""
    root = Element(tag, attributes)
    root.append(Comment(f" {note} "))
    return root


def fill(parent: Element, /, **texts: str) -> Element:
    """Give an element a child that holds each text, and return that same element."""
    for tag, text in texts.items():
        SubElement(parent, tag).text = text
    return parent


def inertia_terms(mass: Mass) -> dict[str, str]:
    """Return the inertia tensor by the names that URDF and SDF give its terms."""
    xx, yy, zz = map(number, mass.inertia)
    return {"ixx": xx, "ixy": "0", "ixz": "0", "iyy": yy, "iyz": "0", "izz": zz}


def document(root: Element) -> bytes:
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"
