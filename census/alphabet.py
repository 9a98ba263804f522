"""The symbols that the line reader emits and the lexicons spell."""

import re
import unicodedata

STROKE = "-"  # whatever stands in for a repeated surname: a line, ditto marks or a gap
LETTERS = "abcdefghijklmnopqrstuvwxyz"
DIGITS = "0123456789"
# Index 0 is both CTC's blank and OpenFst's epsilon.
SYMBOLS = "_ " + STROKE + "/" + LETTERS + DIGITS
# For the attention decoder, each word of a name begins with a tag in place of a space.
SURNAME_TAG, GIVEN_TAG, INITIAL_TAG = "S", "G", "I"
TAGS = SURNAME_TAG + GIVEN_TAG + INITIAL_TAG
_INDEX = {symbol: index for index, symbol in enumerate(SYMBOLS + TAGS)}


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


def tagged(symbols: str, surname_words: int) -> str:
    """A name's symbols with the part of each word marked.

    >>> tagged("van dyke coy b", 2)
    'SvanSdykeGcoyIb'
    """
    return "".join(
        (SURNAME_TAG if at < surname_words else GIVEN_TAG if word[1:] else INITIAL_TAG) + word
        for at, word in enumerate(symbols.split())
    )


def tagged_name(name: str) -> str:
    """A name that is written with its comma, such as `Fish, Coy B`."""
    return tagged(name_symbols(name), len(fold(name.partition(",")[0]).split()) or 1)


def encode(folded: str) -> list[int]:
    return [_INDEX[symbol] for symbol in folded]


def untagged(label: list[int]) -> list[int]:
    plain = [symbol if symbol < len(SYMBOLS) else _INDEX[" "] for symbol in label]
    return plain[1:] if label and label[0] >= len(SYMBOLS) else plain
