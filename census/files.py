"""Writes a file whole or not at all."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import psutil

from census.errors import CensusError


@contextmanager
def partial_of(path: Path, sweep: bool = True) -> Iterator[Path]:
    """A file beside `path` to write, which then takes its place.

    With `sweep`, those that killed writers left behind are removed first.
    """
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        for left in path.parent.glob(f".{glob.escape(path.name)}.[0-9]*") if sweep else ():
            if left.suffix[1:].isdigit() and not psutil.pid_exists(int(left.suffix[1:10])):
                left.unlink(missing_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise CensusError(f"{path}: cannot be written: {error.strerror or error}.") from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with partial_of(path) as partial, partial.open("w", encoding=encoding, newline="") as file:
        yield file
