"""CSV as people save it, and as spreadsheets can safely open it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TextIO

from census.errors import TableError
from census.files import replacing

LARGEST_TABLE_BYTES = 2**30
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 30
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
Complain = Callable[[Path, int, str], None]  # of a file's line, with the cause


def refuse(path: Path, line: int, cause: str) -> None:
    raise TableError(f"{path}, line {line}: {cause}.")


class BadLines:
    """Collects complaints, so that one bad line costs none of the good ones."""

    def __init__(self) -> None:
        self._found: set[tuple[Path, int, str]] = set()

    def __call__(self, path: Path, line: int, cause: str) -> None:
        self._found.add((path, line, cause))

    def messages(self) -> list[str]:
        return [f"{path}, line {line}: {cause}" for path, line, cause in sorted(self._found)]


class Row(dict[str, str]):
    """A line's trimmed values by column, knowing where it came from."""

    def __init__(self, values: Iterable[tuple[str, str]], path: Path, line: int) -> None:
        super().__init__(values)
        self.path, self.line = path, line

    def whole_number(self, column: str, complain: Complain = refuse) -> int:
        """0 where it is none and `complain` lets that pass."""
        text = self[column]
        if re.fullmatch(r"\d(\.\d+)?[eE]\+?0?\d", text) and Decimal(text) % 1 == 0:
            return int(Decimal(text))
        # "1.234" could be a fraction or a thousand, so it is refused.
        if re.fullmatch(r"\d{1,15}|\d{1,3}([, ']\d{3}){1,4}", text):
            return int(re.sub(r"\D", "", text))
        cause = f"{column} is {text!r}, but must be a whole number such as 1234"
        complain(self.path, self.line, cause)
        return 0


def read_rows(path: Path, required: Sequence[str], complain: Complain = refuse) -> Iterator[Row]:
    """The rows below the first line that names every `required` column."""
    with _opened(path) as file:
        skipped, separator, header = _find_header(path, file, required, all)
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                values, line = [" ".join(cell.split()) for cell in cells], skipped + reader.line_num
                if any(values[len(header) :]):
                    advice = f"Put a value that holds {separator!r} in double quotes"
                    complain(path, line, f"more values than columns. {advice}")
                elif any(values) and not _repeats(header, values):
                    values += [""] * (len(header) - len(values))
                    pairs = zip(header, map(_as_typed, values), strict=False)
                    yield Row((pair for pair in pairs if pair[0]), path, line)
        except csv.Error as error:
            raise TableError(f"{path}, line {skipped + reader.line_num}: {error}.") from error


def find_columns(path: Path, one_of: Sequence[str]) -> list[str]:
    """The first line that names any of these columns."""
    with _opened(path) as file:
        return _find_header(path, file, one_of, any)[2]


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    try:
        if path.stat().st_size > LARGEST_TABLE_BYTES:
            raise TableError(f"{path}: larger than the limit of 1 GB. Split it.")
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except UnicodeDecodeError as error:
        raise TableError(f'{path}: not UTF-8 text. Save it as "CSV UTF-8".') from error
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}.") from error


def _find_header(
    path: Path, file: TextIO, wanted: Sequence[str], enough: Callable[[Iterable[bool]], bool]
) -> tuple[int, str, list[str]]:
    for number in range(1, _HEADER_WITHIN_LINES + 1):
        line = file.readline(2**16).strip("\r\n")
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            header = list(map(_column_name, cells))
            if enough(name in header for name in wanted):
                if twice := {name for name in header if name and header.count(name) > 1}:
                    raise TableError(f"{path}: two columns are called {min(twice)}.")
                return number, separator, header
    which = "the columns" if enough is all else "any of the columns"
    raise TableError(f"{path}: found no header line with {which} {', '.join(wanted)}.")


def _repeats(header: list[str], values: list[str]) -> bool:
    """Whether a line is the header again, as where two files were pasted together."""
    return all(_column_name(value) == name for value, name in zip(values, header, strict=False))


def _column_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _as_typed(value: str) -> str:
    """Without the apostrophe that guards a formula, or the ".0" that programs add to integers."""
    if whole := re.fullmatch(r"(\d+)[.,]00?", value):
        return whole[1]
    return value.removeprefix("'") if value[1:].startswith(_FORMULA_STARTS) else value


@contextmanager
def table_writer(
    path: Path, header: Sequence[str], encoding: str = "utf-8"
) -> Iterator[Callable[[Iterable[object]], object]]:
    """Gives a function that writes a row. Text that would run as a formula gets an apostrophe."""
    with replacing(path, encoding) as file:
        writer = csv.writer(file)
        writer.writerow(header)
        yield lambda row: writer.writerow(
            [f"'{v}" if isinstance(v, str) and v.startswith(_FORMULA_STARTS) else v for v in row]
        )
