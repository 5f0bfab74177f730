"""Turns the bytes of a text file into text. XML names its own encoding, and goes to `markup`."""


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 with a byte-order mark or Windows-1252, with any line ending made a newline."""
    from bs4.dammit import UnicodeDammit  # Here, because importing it takes 0.2 s.

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")
