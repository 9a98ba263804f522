"""Times the commands on large stores, and the keyers' page with a million cells queued.

python tools/store_benchmark.py commands SHEETS [SHEETS ...]
python tools/store_benchmark.py keying
"""

import csv
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from browser import open_chromium, start_server
from selenium.webdriver import ActionChains, Keys

import census
from census.resources import DATABASE

SAMPLE = Path(__file__).parent.parent / "sample" / "synthetic-1930.jpg"
QUEUED = 1_000_000
KEYER_SECONDS = 0.3  # for a cell: quicker than anyone reads one
CELLS_KEYED = 60
_TIME_TO_NEXT_CELL = """
window.waits = [];
document.addEventListener("keydown", (event) => {
  const [start, before] = [event.timeStamp, typed.dataset.cell];
  const check = () => {
    const picture = document.querySelector("#cell-view img");
    const shown = typed.dataset.cell !== before && picture.naturalWidth;
    if (shown) waits.push(performance.now() - start);
    else requestAnimationFrame(check);
  };
  if (event.code === "KeyX") requestAnimationFrame(check);
}, true);
"""


def multiply(run: Path, sheets: int) -> None:
    """Copy a run's one page until there are so many."""
    with closing(sqlite3.connect(run / DATABASE)) as store, store:
        store.execute("CREATE TEMP TABLE copies (n)")
        store.executemany("INSERT INTO copies VALUES (?)", ((n,) for n in range(2, sheets + 1)))
        changed = {"id": "n", "page_id": "n", "key": "printf('p%012x', n)", "image": "n || '.jpg'"}
        changed["position"] = "position + n"
        for table in ("pages", "readings", "queue", "tallies"):
            names = [column[1] for column in store.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(name, f'"{name}"') for name in names)
            store.execute(f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN {table}")


def measure(*arguments: object) -> str:
    """Processor time, since each command uses one core, and the most memory held."""
    command = [str(part) for part in (Path(sys.executable).with_name("census"), *arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def time_commands(run: Path, sheets: int) -> None:
    census.run(SAMPLE, "OH", run)
    multiply(run, sheets)
    for command in ("status", "report", "export"):
        print(f"{sheets} sheets, {command}: {measure(command, run)}", flush=True)
    print(f"{sheets} sheets, queue export: {measure('queue', 'export', run, run / 'q.csv')}")
    with (run / "q.csv").open(encoding="utf-8-sig") as file, (run / "k.csv").open("w") as keyed:
        keyed.write("cell_id,keyed\n")
        keyed.writelines(f"{line['cell_id']},?\n" for line in csv.DictReader(file))
    print(f"{sheets} sheets, queue import: {measure('queue', 'import', run, run / 'k.csv')}")


def time_keying(run: Path) -> None:
    summary = census.run(SAMPLE, "OH", run, max_error={"all": 0})
    multiply(run, -(-QUEUED // summary.cells_to_key))
    print(f"{census.status(run).cells_to_key:,} cells are queued")
    server, address = start_server(run, 0)
    try:
        for work in ("by sheet", "any field", "name"):
            with open_chromium() as browser:
                browser.get(address)
                browser.execute_script(f"sessionStorage.work = '{work}'; {_TIME_TO_NEXT_CELL}")
                ActionChains(browser).send_keys("benchmark", Keys.ENTER).perform()
                time.sleep(2)
                for _ in range(CELLS_KEYED):
                    ActionChains(browser).key_down(Keys.ALT).send_keys("x").key_up(
                        Keys.ALT
                    ).perform()
                    time.sleep(KEYER_SECONDS)
                waits = browser.execute_script("return waits")
            median, most = np.percentile(waits, (50, 100))
            print(f"{work}: {len(waits)} cells, median {median:.0f} ms, longest {most:.0f} ms")
    finally:
        server.kill()


if __name__ == "__main__":
    for size in sys.argv[2:] or [""]:
        with tempfile.TemporaryDirectory() as folder:
            time_commands(Path(folder), int(size)) if size else time_keying(Path(folder))
