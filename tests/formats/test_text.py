import pytest

from pliant.formats.text import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["é", "Größe", "“5 €”", "Œuf à 1 µm"])
def test_each_promised_encoding_is_exact_however_short_the_text(encoding, word):
    assert decode(f"{word}\r\nb\rc\n".encode(encoding)) == f"{word}\nb\nc\n"
