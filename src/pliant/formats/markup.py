"""XML as a tree, with no entity ever expanded and no other file ever read."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pliant.errors import InputError
from pliant.formats.text import decode

# The declaration must come first, but a licence or a blank line is often put above it.
_LATE_DECLARATION = re.compile(rb"(\xef\xbb\xbf|)((?:\s|<!--(?:-?[^-])*-->)+)(<\?xml\s[^>]*\?>)")
_PADDING = b"\0\x1a \t\r\n"  # A C string's end, and DOS's end of file.
_RESAVE = 'Save it as UTF-8, starting with <?xml version="1.0" encoding="UTF-8"?>.'


def parse_xml(data: bytes) -> Element:
    """Obeys the declared encoding. Prefixes stay part of the tags, and need not be declared."""
    if late := _LATE_DECLARATION.match(data):
        data = late[1] + late[3] + late[2] + data[late.end() :]
    builder, parser = TreeBuilder(), expat.ParserCreate()
    unclosed: list[Element] = []
    closed: list[Element] = []
    declared: list[str | None] = []

    def end(tag: str) -> None:
        builder.end(tag)
        closed[:] = [unclosed.pop()]

    parser.buffer_text = True
    parser.XmlDeclHandler = lambda _version, encoding, _standalone: declared.append(encoding)
    parser.StartElementHandler = lambda tag, keys: unclosed.append(builder.start(tag, keys))
    parser.EndElementHandler = end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = _check_doctype
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        if unclosed or not closed or data[parser.ErrorByteIndex :].strip(_PADDING):
            raise _broken(data, error) from None
    except InputError:
        raise
    except (LookupError, ValueError):  # Expat has no encoding of several bytes but Unicode's.
        raise InputError(
            f'it declares the encoding "{declared[0]}", which Pliant does not read. {_RESAVE}'
        ) from None
    return closed[0]


def _broken(data: bytes, error: expat.ExpatError) -> InputError:
    cause = expat.ErrorString(error.code)
    line = "".join(decode(data).split("\n")[error.lineno - 1 : error.lineno])
    shown = line[max(error.offset - 60, 0) : error.offset + 40].strip()
    fix = "Mend that line, or export the file again."
    if "encoding" in cause or not shown.isascii():
        fix += f" Its text may not be in the encoding that it declares. {_RESAVE}"
    return InputError(
        f"it is broken XML: {cause} at line {error.lineno}, which reads {shown!r}. {fix}"
    )


def _check_doctype(name: str, system: str | None, public: str | None, has_subset: bool) -> None:
    if system or public or has_subset:
        raise InputError(
            "its <!DOCTYPE> can declare XML entities, which Pliant never expands. Delete it, and "
            "write each entity's text in its place."
        )
