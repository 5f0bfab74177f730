"""XML as a tree, with no entity ever expanded and no other file ever read."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pliant.errors import InputError
from pliant.formats.text import decode

# It has done its work once the text is decoded, and is often not on the first line as it must be.
_DECLARATION = re.compile(r"<\?xml\s[^>\n]*\?>")


def parse_xml(data: bytes) -> Element:
    """Prefixes stay part of the tags, and need not be declared."""
    text = _DECLARATION.sub("", decode(data), count=1)
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = _check_doctype
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        line = text.split("\n")[error.lineno - 1][max(error.offset - 60, 0) : error.offset + 40]
        raise InputError(
            f"it is broken XML: {expat.ErrorString(error.code)} at line {error.lineno}, which "
            f"reads {line.strip()!r}. Mend that line, or export the file again."
        ) from None
    return builder.close()


def _check_doctype(name: str, system: str | None, public: str | None, has_subset: bool) -> None:
    if system or public or has_subset:
        raise InputError(
            "its <!DOCTYPE> can declare XML entities, which Pliant never expands. Delete it, and "
            "write each entity's text in its place."
        )
