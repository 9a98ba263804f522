"""What fine-tuning gains: key one of a writer's sheets, then read that writer's others.

python tools/tuning_gain.py SHARED FOLDS OUT WRITER
"""

import sys
from pathlib import Path

from out_of_fold import unseen_model
from simulated_keyer import key_the_queue

import census
from census.training.tuning import tune
from census.truth import UNREADABLE, Sheet, Spellings, holds_person, list_sheets


def wrong_cells(sheets: list[Sheet], model: Path, spellings: Spellings) -> dict[str, list[bool]]:
    wrong: dict[str, list[bool]] = {"name": [], "age": [], "others": []}
    for sheet in sheets:
        rows = sheet.rows()
        for cell in census.read(sheet.image, sheet.state, model=model)[0].cells:
            label = rows[cell.row][cell.field] if cell.row else UNREADABLE
            if label != UNREADABLE and holds_person(rows[cell.row]) and (label or cell.value):
                right = spellings.agree(cell.field, cell.value, label)
                wrong.get(cell.field, wrong["others"]).append(not right)
    return wrong


def main(shared: Path, folds: Path, out: Path, writer: str) -> None:
    first, *others = (s for s in list_sheets(shared / "sheets") if s.writer == writer)
    model = unseen_model(folds, first)
    census.run(first.image, first.state, out / "run", model=model, max_error={"all": 0})
    print(f"keyed {key_the_queue(out / 'run', shared / 'sheets')} cells of {first.image.name}")
    print(tuned := tune(out / "run", out))
    for name, folder in (("before", model), ("after", tuned.model or model)):
        wrong = wrong_cells(others, folder, Spellings(shared / "sheets"))
        print(name, *(f"{field}: {sum(own)} of {len(own)} wrong;" for field, own in wrong.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
