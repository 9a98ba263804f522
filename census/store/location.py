"""Where a run's store is: a file in its folder, or a server that a file there names."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from census.errors import UsageError
from census.files import replacing
from census.resources import DATABASE, DATABASE_ADDRESS


def locate(folder: Path, given: str | None, create: bool) -> URL:
    local, address = folder / DATABASE, folder / DATABASE_ADDRESS
    known = _parsed(address.read_text("utf-8").strip()) if address.is_file() else None
    if given is None:
        if not (known or create or local.is_file()):
            raise UsageError(f"{folder}: not a run's folder: it has no {DATABASE}.")
        return known or URL.create("sqlite", database=str(local))
    url = _parsed(given)
    if (elsewhere := describe(known) if known else local if local.is_file() else None) and (
        elsewhere != describe(url)
    ):
        raise UsageError(f"{folder}: this run is stored in {elsewhere}. Choose another folder.")
    return url


def remember(folder: Path, url: URL) -> None:
    """Without the password, since a run's folder gets shared."""
    if url.drivername != "sqlite" and not (folder / DATABASE_ADDRESS).exists():
        with replacing(folder / DATABASE_ADDRESS) as file:
            file.write(describe(url) + "\n")


def describe(url: URL) -> str:
    if url.drivername == "sqlite":
        return str(url.database)
    query = {key: value for key, value in url.query.items() if "password" not in key}
    bare = URL.create("postgresql", url.username, None, url.host, url.port, url.database, query)
    return bare.render_as_string()


def _parsed(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if not url or url.get_backend_name() not in ("postgresql", "postgres"):
        raise UsageError("--db takes an address such as postgresql://user@host/database.")
    return url.set(drivername="postgresql+psycopg")
