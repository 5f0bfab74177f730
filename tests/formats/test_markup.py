"""What URDF, Collada and VTU share."""

import pytest

from pliant import InputError
from pliant.formats.markup import parse_xml


def declared(encoding, name="a"):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n<robot name="{name}"/>\n'


@pytest.mark.parametrize("above", ["", "\n<!-- A well-known licence -->\n"], ids=["first", "late"])
@pytest.mark.parametrize(
    ("encoding", "name"),
    [("windows-1251", "рука"), ("ISO-8859-2", "ramię"), ("ISO-8859-1", "Ã©"), ("UTF-8", "手")],
)
def test_the_declared_encoding_is_obeyed(above, encoding, name):
    assert parse_xml((above + declared(encoding, name)).encode(encoding)).get("name") == name


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (declared("Shift_JIS", "手").encode("shift_jis"), 'the encoding "Shift_JIS"'),
        (declared("ANSI-ish").encode(), 'the encoding "ANSI-ish"'),
        (declared("UTF-8", "é").encode("cp1252"), "line 2"),
        (declared("UTF-8").encode("utf-16"), "encoding specified"),
    ],
    ids=["several bytes", "unknown", "Windows-1252", "UTF-16"],
)
def test_an_encoding_that_is_wrong_or_not_read_is_refused(data, cause):
    with pytest.raises(InputError, match=f"{cause}.*Save it as UTF-8"):
        parse_xml(data)


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
@pytest.mark.parametrize("end", ["\0", "\0\0\0\r\n", "\x1a"], ids=["NUL", "NULs", "Ctrl-Z"])
def test_padding_may_follow_the_root(encoding, end):
    assert parse_xml((declared(encoding) + end).encode(encoding)).get("name") == "a"


@pytest.mark.parametrize("data", [b"<a><b/>\0\0", b"<a/>\0<b/>", b"<a/><!-- ", b"\0"])
def test_padding_hides_no_cut_and_no_second_root(data):
    with pytest.raises(InputError, match="broken XML"):
        parse_xml(data)
