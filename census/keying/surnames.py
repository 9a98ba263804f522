"""The surnames that people have keyed in a run, for a lexicon."""

from collections.abc import Iterator
from pathlib import Path

from census.errors import UsageError
from census.lexicon.tables import state_code
from census.names import Name
from census.store.store import Store


def keyed_surnames(run: Path, state: str) -> Iterator[str]:
    """One for each cell, from the pages that were read as that state's."""
    state, found = state_code(state), False
    with Store(run) as store:
        for page in store.pages(keyed=True):
            if store.settings(page.fingerprint).state != state:
                continue
            for place in page.entries:
                entry = page.keyed(place)
                if place[1] == "name" and entry and not entry.unsure and "," in entry.value:
                    found = True
                    yield Name.parse(entry.value).surname
    if not found:
        raise UsageError(f"{run}: no name has been keyed there on a sheet of {state}.")
