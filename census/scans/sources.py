"""Finds the scans in a folder, a ZIP archive or a single file."""

import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from census.errors import UnreadableScanError, UsageError
from census.resources import CURVES_PICTURE, DATABASE, DATABASE_ADDRESS, SNIPPETS_MARK

SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".png",
    ".tif",
    ".tiff",
    ".jp2",
    ".j2k",
    ".jpx",
    ".bmp",
    ".webp",
    ".pdf",
)
LARGEST_MEMBER_BYTES = 250 * 2**20
MOST_MEMBERS = 100_000


@dataclass(frozen=True)
class Source:
    """A file, or a member of an archive."""

    path: Path
    image: str  # its name in the tables: the path below the input folder
    member: str | None = None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            if self.path.suffix.lower() != ".zip":
                with self.path.open("rb") as file:
                    yield file
                return
            archive = _archive(self.path, self.stamp())
            if self.member is None:
                raise UnreadableScanError(f"the archive holds no scans, or over {MOST_MEMBERS:,}")
            entry = archive.getinfo(self.member)
            if entry.file_size > LARGEST_MEMBER_BYTES:
                raise UnreadableScanError("over the limit of 250 MB for a file in an archive")
            if entry.flag_bits & 1:
                raise UnreadableScanError("the archive needs a password")
            with archive.open(entry) as member:
                yield member
        except (OSError, BadZipFile, zlib.error, KeyError, NotImplementedError, EOFError) as error:
            raise UnreadableScanError(getattr(error, "strerror", None) or str(error)) from error

    def stamp(self) -> tuple[int, ...]:
        """Changes when the file does."""
        try:
            status = self.path.stat()
        except OSError as error:
            raise UnreadableScanError(error.strerror) from error
        return status.st_mtime_ns, status.st_size, status.st_ino

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    def check_unchanged(self, sha256: str) -> None:
        if _digest(self, self.stamp()) != sha256:
            raise UnreadableScanError("the file has changed since it was read")


@lru_cache(maxsize=64)
def _digest(source: Source, stamp: object) -> str:
    return source.sha256()


@lru_cache(maxsize=1)
def _archive(path: Path, stamp: object) -> ZipFile:
    """Kept open, or each of a reel's frames would cost a reading of its whole index."""
    return ZipFile(path)


def find_sources(images: Path) -> list[Source]:
    if not images.exists():
        raise UsageError(f"{images}: no such file or folder.")
    root, paths = (images, _walk(images)) if images.is_dir() else (images.parent, iter([images]))
    sources = [
        source
        for path in paths
        for source in _in_file(path.absolute(), _printable(path.relative_to(root)))
    ]
    if not sources:
        raise UsageError(f"{images}: holds no scans. These are read: {' '.join(SUFFIXES)} .zip")
    return sorted(sources, key=lambda source: natural_order(source.image))


def natural_order(image: str) -> str:
    """A key that puts frame 9 before frame 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), image.casefold()) + " " + image


def _printable(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def _wanted(name: str, suffixes: tuple[str, ...]) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in suffixes and not path.name.startswith(".")


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"{error.filename}: {error.strerror}.")

    seen: set[Path] = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(parent).resolve()) in seen or SNIPPETS_MARK in files:
            folders.clear()
            continue
        seen.add(real)
        if CURVES_PICTURE in files and (DATABASE in files or DATABASE_ADDRESS in files):
            files.remove(CURVES_PICTURE)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in files if _wanted(name, (*SUFFIXES, ".zip")))


def _in_file(path: Path, image: str) -> list[Source]:
    members: list[str] = []
    if path.suffix.lower() == ".zip":
        # A bad archive stays one source, which fails with the cause when it is opened.
        with suppress(OSError, BadZipFile), ZipFile(path) as archive:
            members = [
                name for name in dict.fromkeys(archive.namelist()) if _wanted(name, SUFFIXES)
            ]
    if 0 < len(members) <= MOST_MEMBERS:
        return [Source(path, f"{image}/{member}", member) for member in members]
    return [Source(path, image)]
