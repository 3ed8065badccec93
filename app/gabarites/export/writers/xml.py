"""What the XML formats share."""

from xml.etree.ElementTree import Comment, Element, indent, tostring


def root_of(tag: str, note: str, **attributes: str) -> Element:
    root = Element(tag, attributes)
    root.append(Comment(f" {note} "))
    return root


def document(root: Element) -> bytes:
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"
