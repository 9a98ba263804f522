"""Everything besides the scan that decides how a page is read."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from census.errors import UsageError
from census.lexicon.graph import Graph
from census.lexicon.tables import state_code
from census.reading.model import Model
from census.resources import MODEL

YEARS = (1930,)


@dataclass(frozen=True)
class Settings:
    state: str
    year: int
    model: Path
    lexicon: Path | None
    fingerprint: str  # a page read under another one is read again

    @classmethod
    def checked(
        cls, state: str, year: int = 1930, model: Path | None = None, lexicon: Path | None = None
    ) -> "Settings":
        state, model = state_code(state), (model or MODEL).absolute()
        if year not in YEARS:
            raise UsageError(f"Only the 1930 schedule can be read so far, not that of {year}.")
        digest = hashlib.sha256(f"{state} {year} {Model(model).version}".encode())
        if lexicon:
            lexicon = lexicon.absolute()
            if not (graphs := sorted(lexicon.glob(f"*-{state}.npz"))):
                raise UsageError(
                    f"{lexicon}: no lexicon for {state}. Make one with `census lexicon`."
                )
            for path in graphs:
                digest.update(Graph.load(path).weights.tobytes())
        return cls(state, year, model, lexicon, digest.hexdigest()[:16])
