"""Times census-run, start to exit, beside RapidOCR recognising the same cells ready cut.

python tools/benchmark.py SHEETS PAGES
"""

import csv
import itertools
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from rapidocr import RapidOCR

from census.truth import list_sheets

RAPIDOCR_PAGES = 8  # one of each real sheet; its time for the others is the same, and long


def vary(sheets: Path, folder: Path, pages: int) -> None:
    """Distinct pages, each a real one turned and resized a little."""
    rng = np.random.default_rng(0)
    real = itertools.cycle(sheet.image for sheet in list_sheets(sheets) if sheet.year == 1930)
    for number, path in zip(range(pages), real, strict=False):
        image = (
            Image.open(path)
            .convert("L")
            .rotate(rng.uniform(-1, 1), Image.Resampling.BILINEAR, True)
        )
        width, height = np.multiply(image.size, rng.uniform(0.92, 1.05, 2)).astype(int)
        image.resize((width, height)).save(folder / f"{number:04}.jpg", quality=85)


def time_census_run(images: Path, out: Path) -> tuple[float, float]:
    """Seconds from start to exit, and the most megabytes that any one process held."""
    start, most = time.perf_counter(), 0
    command = Path(sys.executable).with_name("census-run")
    run = psutil.Popen([command, "--state", "MN", images, "--out", out], stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            if run.wait(0.5):
                sys.exit("census-run failed.")
            return time.perf_counter() - start, most / 2**20
        with suppress(psutil.NoSuchProcess):
            most = max(most, *(each.memory_info().rss for each in (run, *run.children())))


def time_rapidocr(images: Path, cells: list[dict[str, str]]) -> float:
    """Seconds for each cell."""
    crops = []
    for name, on_page in itertools.islice(
        itertools.groupby(cells, lambda c: c["image"]), RAPIDOCR_PAGES
    ):
        page = np.asarray(Image.open(images / name).convert("RGB"))
        crops += [
            page[int(c["top"]) : int(c["bottom"]), int(c["left"]) : int(c["right"])]
            for c in on_page
        ]
    recognise = RapidOCR(params={"Global.log_level": "error"}).recognize_txt
    recognise(crops[:6])
    start = time.perf_counter()
    recognise(crops)
    return (time.perf_counter() - start) / len(crops)


def main(sheets: Path, pages: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        images, one, out = (Path(scratch, name) for name in ("images", "one", "out"))
        images.mkdir()
        vary(sheets, images, pages)
        time_census_run(images / "0000.jpg", Path(scratch, "warm"))  # numba compiles once
        single = time_census_run(images / f"{min(pages - 1, 1):04}.jpg", one)
        whole = time_census_run(images, out)
        with (out / "cells.csv").open(encoding="utf-8") as file:
            cells = list(csv.DictReader(file))
        if (read := len({cell["image"] for cell in cells})) != pages:
            sys.exit(f"Only {read} of {pages} pages were read.")
        theirs = time_rapidocr(images, cells) * len(cells)
    for count, (ours, megabytes) in ((1, single), (pages, whole)):
        other = theirs * count / pages
        print(
            f"{count} pages: {ours:.2f} s against RapidOCR's {other:.2f} s: {other / ours:.1f}x; "
            f"at most {megabytes:.0f} MB a process"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
