"""Everything besides the scan that decides how a page is read."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from census.errors import UsageError
from census.kinds import DEFAULT_FIELDS, PLACE_FIELDS
from census.layout.form import YEARS, Field, Form, load_form, read_form
from census.lexicon.graph import Graph
from census.lexicon.tables import state_code
from census.reading.model import Model
from census.resources import MODEL

EVERY_FIELD = "all"


@dataclass(frozen=True)
class Settings:
    """Plain values, since they are stored and sent to workers. Paths are absolute."""

    state: str
    year: int | None = None
    form: str | None = None
    fields: str = ""  # parted by commas; empty for the default
    model: str | None = None
    lexicon: str | None = None
    fingerprint: str = ""  # a page read under another one is read again

    @classmethod
    def checked(
        cls,
        state: str,
        year: int | None = None,
        form: Path | None = None,
        fields: Sequence[str] | str = (),
        model: Path | None = None,
        lexicon: Path | None = None,
    ) -> "Settings":
        if year and form:
            raise UsageError("Give --year or --form, not both: a form has its own year.")
        paths = [str(path.absolute()) if path else None for path in (form, model, lexicon)]
        settings = cls(state_code(state), year, paths[0], "", paths[1], paths[2])
        settings = replace(settings, fields=",".join(_checked_fields(fields, settings.forms())))
        return settings.fingerprinted()

    def fingerprinted(self) -> "Settings":
        """With the fingerprint of the model, form and lexicon as they are now."""
        return replace(self, fingerprint=self.digest())

    def forms(self) -> list[Form]:
        if self.form:
            return [read_form(Path(self.form))]
        return [load_form(year) for year in (YEARS if self.year is None else [self.year])]

    def load_model(self) -> Model:
        return Model(Path(self.model or MODEL))

    def columns(self, form: Form) -> dict[str, Field]:
        """Those that the run keeps. A person needs a name, so that is always among them."""
        if self.fields == EVERY_FIELD or (self.form and not self.fields):
            return form.columns
        wanted = ("name", *self.fields.split(",")) if self.fields else DEFAULT_FIELDS
        return {name: field for name, field in form.columns.items() if name in wanted}

    def digest(self) -> str:
        forms = [form.text for form in self.forms()]
        digest = hashlib.sha256(repr((self.state, self.fields, forms)).encode())
        digest.update(self.load_model().version.encode())
        if self.lexicon:
            if not (graphs := sorted(Path(self.lexicon).glob(f"*-{self.state}.npz"))):
                raise UsageError(
                    f"{self.lexicon}: no lexicon for {self.state}. Make one with `census lexicon`."
                )
            for path in graphs:
                digest.update(Graph.load(path).weights.tobytes())
        return digest.hexdigest()[:16]


def _checked_fields(fields: Sequence[str] | str, forms: Sequence[Form]) -> list[str]:
    text = fields if isinstance(fields, str) else ",".join(fields)
    names = set(text.lower().replace(",", " ").replace("-", "_").split())
    if EVERY_FIELD in names:
        return [EVERY_FIELD]
    if "birthplaces" in names:
        names = (names - {"birthplaces"}) | set(PLACE_FIELDS)
    known = dict.fromkeys(name for form in forms for name in form.columns)
    if unknown := names - known.keys():
        raise UsageError(
            f"Unknown field {min(unknown)!r}. Use all, or some of: {', '.join(known)}."
        )
    return sorted(names)
