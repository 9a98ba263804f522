"""Error targets, and the decision to accept or queue a cell."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from census.errors import UsageError
from census.kinds import HEADING_FIELDS, PLACE_FIELDS
from census.layout.form import Form
from census.results import Cell
from census.triage.audit import refitted
from census.triage.calibration import NOTHING, Curve, calibrations_of, groups_of

# A few usual entries make up most of these, and flatter the mean. Each cell must meet the target.
STRICT_POOLS = ("trade",)


def expand_targets(forms: Iterable[Form], targets: Mapping[str, float]) -> dict[str, float]:
    """Check a user's targets. `all`, `heading` and `birthplaces` stand for several fields."""
    fields = tuple(dict.fromkeys(name for form in forms for name in form.fields))
    groups = {"all": fields, "heading": HEADING_FIELDS, "birthplaces": PLACE_FIELDS}
    groups |= {name: (name,) for name in fields}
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
    refitted: frozenset[str]  # the fields whose thresholds an audit has moved
    calibrated: bool  # whether the model knows this form

    @classmethod
    def of(
        cls,
        form: Form,
        model_record: dict[str, Any],
        chosen: Mapping[str, float],
        audit: Mapping[str, Curve],
    ) -> "Policy":
        calibrations = calibrations_of(model_record)
        targets = {name: chosen.get(name, f.kind.max_error) for name, f in form.fields.items()}
        by_model, known = dict.fromkeys(form.fields, NOTHING), False
        for name, field in form.fields.items():
            calibration, groups = calibrations.get(field.kind.pool), groups_of(form.name, name)
            if calibration and groups[0] in calibration.curves:
                by_model[name], known = calibration.threshold(targets[name], groups), True
                if field.kind.pool in STRICT_POOLS:
                    by_model[name] = max(by_model[name], 1 - targets[name])
        thresholds = {n: refitted(by_model[n], audit.get(n, ()), targets[n]) for n in form.fields}
        moved = frozenset(name for name in thresholds if thresholds[name] != by_model[name])
        return cls(targets, thresholds, moved, known)

    def reason_to_queue(self, cell: Cell) -> str:
        """Empty if the cell is accepted."""
        if cell.doubt or cell.confidence >= self.thresholds.get(cell.field, NOTHING):
            return cell.doubt
        return "not sure enough" if self.calibrated else "the form has no calibration yet"
