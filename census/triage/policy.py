"""Error targets, and the decision to accept or queue a cell."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from census.errors import UsageError
from census.layout.form import Form
from census.lexicon.tables import PLACE_FIELDS
from census.names import CARRIED
from census.results import Cell
from census.triage.calibration import NOTHING, calibrations_of


def expand_targets(form: Form, targets: Mapping[str, float]) -> dict[str, float]:
    """Check a user's targets. `all` and `birthplaces` stand for several fields."""
    groups = {"all": tuple(form.fields), "birthplaces": PLACE_FIELDS}
    groups |= {name: (name,) for name in form.fields}
    for name, rate in targets.items():
        if name not in groups:
            raise UsageError(f"Unknown field {name!r}. Use one of: {', '.join(groups)}.")
        if not 0 <= rate < 1:
            raise UsageError(
                f"The error target for {name} must be a rate such as 0.05 or 5%, not {rate:g}."
            )
    return {field: targets[name] for name in groups if name in targets for field in groups[name]}


@dataclass(frozen=True)
class Policy:
    targets: dict[str, float]
    thresholds: dict[str, float]

    @classmethod
    def of(cls, form: Form, model_record: dict[str, Any], chosen: Mapping[str, float]) -> "Policy":
        calibrations = calibrations_of(model_record)
        targets = {name: chosen.get(name, field.max_error) for name, field in form.fields.items()}
        thresholds = {
            name: calibrations[field.grammar].threshold(targets[name])
            if field.grammar in calibrations
            else NOTHING
            for name, field in form.fields.items()
        }
        return cls(targets, thresholds)

    def reason_to_queue(self, cell: Cell, first_row: bool) -> str:
        """Empty if the cell is accepted."""
        if cell.doubt:
            return cell.doubt
        if first_row and cell.field == "name" and cell.value.startswith(CARRIED):
            return "the surname is on the sheet before"
        return "not sure enough" if cell.confidence < self.thresholds[cell.field] else ""
