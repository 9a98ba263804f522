"""The symbols that the line reader emits and the lexicons spell."""

import re
import unicodedata

STROKE = "-"  # whatever stands in for a repeated surname: a line, ditto marks or a gap
LETTERS = "abcdefghijklmnopqrstuvwxyz"
DIGITS = "0123456789"
# Index 0 is both CTC's blank and OpenFst's epsilon.
SYMBOLS = "_ " + STROKE + "/" + LETTERS + DIGITS
_INDEX = {symbol: index for index, symbol in enumerate(SYMBOLS)}


def fold(text: str) -> str:
    """Spell text in the alphabet, without case, accents or punctuation.

    >>> fold("O'Brien, José-María")
    'obrien jose maria'
    """
    plain = unicodedata.normalize("NFKD", text.lower())
    spaced = re.sub(r"[-–—.,;:\s]", " ", plain)
    return " ".join(re.sub(r"[^a-z0-9/ ]", "", spaced).split())


def squeeze(text: str) -> str:
    """Fold, and drop spaces too: the form in which two spellings are compared."""
    return fold(text).replace(" ", "")


def name_symbols(name: str) -> str:
    """A name as the line reader should emit it.

    >>> name_symbols("—, Ida-H")
    '- ida -h'
    """
    words = fold(bare := re.sub(r"-\s*H$", "", name))
    repeated = name.startswith(STROKE) or (words and not fold(name.partition(",")[0]))
    return (f"{STROKE} " if repeated else "") + words + (f" {STROKE}h" if bare != name else "")


def encode(folded: str) -> list[int]:
    return [_INDEX[symbol] for symbol in folded]
