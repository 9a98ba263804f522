import csv
import shutil
from pathlib import Path

import hypothesis
import pytest

import census
from census.layout.form import load_form
from census.reading.model import Model
from census.results import Cell, Outcome, Page, Reading
from census.scans.sources import Source
from census.settings import Settings

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
SAMPLE = ROOT / "sample" / "synthetic-1930.jpg"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the real sheets in ../shared are absent"
)

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_table(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="session")
def finished_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "run"
    census.run(SAMPLE, "OH", folder)
    return folder


@pytest.fixture
def run(finished_run, tmp_path):
    """A run on the sample sheet that a test may change."""
    return Path(shutil.copytree(finished_run, tmp_path / "run"))


PLAIN = {
    "name": "—, Ann",
    "relation": "Daughter",
    "sex": "F",
    "race": "W",
    "age": "7",
    "marital": "S",
}


def made_up_page(rows, image="a.jpg"):
    """Each row gives the values that differ from PLAIN; a value ending in ! is doubtful."""
    from census.names import Name

    cells = []
    for number, row in enumerate(rows, 1):
        for field in load_form().fields:
            text = (PLAIN | row).get(field, "")
            value = text.rstrip("!")
            parts = vars(Name.parse(value)) if field == "name" else {}
            confidence = 1.0 if value == text else 0.1
            readings = (Reading(value, 1, parts),)
            cells.append(Cell(number, number, field, (0, 0, 9, 9), readings, confidence, ""))
    return Page(image, 1, Outcome.READ, "", 1930, "A", 0, cells)


def record(store, page, sha256="0" * 64):
    """Store a page under a calibration that accepts exactly the cells of confidence 1."""
    settings = Settings.checked("OH")
    sure = {"weights": {}, "bias": 0, "curve": [[1.0, 10**6, 0]]}
    calibration = {field.grammar: sure for field in load_form().fields.values()}
    store.add_model("test", Model(settings.model).record | {"calibration": calibration})
    return store.record(Source(Path(page.image), page.image), sha256, page, settings, "test")
