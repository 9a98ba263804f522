"""The commands' arguments and help."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]

RUN_SUMMARY = "Read scans into a table of people, and queue what is doubtful."
RUN_EXAMPLES = """\
census-run --state OH images/
census-run --state Ohio reel.zip --out reel-1788 --max-error name=5%"""


def _target(text: str) -> tuple[str, float]:
    field, _, rate = (part.strip() for part in text.partition("="))
    try:
        return field.lower(), float(rate.removesuffix("%")) / (100 if rate.endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like name=0.05 or name=5%") from None


def _examples(text: str) -> str:
    return "examples:\n" + "\n".join(f"  {line}" for line in text.splitlines())


def _command(
    commands: "Commands", name: str, summary: str, examples: str
) -> argparse.ArgumentParser:
    return commands.add_parser(
        name,
        help=summary,
        description=summary,
        epilog=_examples(examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def _on_a_run(
    commands: "Commands", name: str, summary: str, examples: str
) -> argparse.ArgumentParser:
    parser = _command(commands, name, summary, examples)
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's output folder")
    return parser


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="census",
        description="Turn scanned US census sheets into a table of people.",
        epilog=_examples("census run --state OH images/\ncensus queue export census-out queue.csv"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("census-extract"))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_run(commands)
    _on_a_run(
        commands,
        "status",
        "Show pages by outcome, cells by status and the keying left.",
        "census status census-out",
    )
    _add_queue(commands)
    _on_a_run(
        commands,
        "export",
        "Write a run's files again, with what has been keyed.",
        "census export census-out",
    )
    report = _on_a_run(
        commands,
        "report",
        "Write the report with its automation/error curves.",
        "census report census-out --truth transcriptions/",
    )
    report.add_argument(
        "--truth", type=Path, metavar="PATH", help="transcriptions to measure against"
    )
    _add_lexicon(commands)
    _add_train(commands)
    return parser


def _add_run(commands: "Commands") -> None:
    add = _command(commands, "run", RUN_SUMMARY, RUN_EXAMPLES).add_argument
    add("images", type=Path, help="a folder of scans, a ZIP of them, or one file")
    add("--state", required=True, help="where the sheets are from, such as OH or Ohio")
    add("--out", type=Path, default=Path("census-out"), metavar="RUN", help="default: census-out")
    add(
        "--max-error",
        type=_target,
        action="append",
        default=[],
        metavar="FIELD=RATE",
        help="the error allowed among a field's accepted cells; may be repeated, and the run "
        "remembers it (defaults: name 10%%, sex, race and marital 1%%, the others 2%%)",
    )
    add("--year", type=int, default=1930, help="the census year (only 1930 so far)")
    add("--model", type=Path, metavar="DIR", help="a model folder from `census train`")
    add("--lexicon", type=Path, metavar="DIR", help="a folder from `census lexicon`")
    add("--truth", type=Path, metavar="PATH", help="transcriptions to measure the report against")
    add("--workers", type=int, metavar="N", help="default: one for each core, up to 8")


def _add_queue(commands: "Commands") -> None:
    out, back = (
        "census queue export census-out queue.csv",
        "census queue import census-out queue.csv",
    )
    queue = _command(
        commands, "queue", "Key the doubtful cells in a spreadsheet.", f"{out}\n{back}"
    )
    actions = queue.add_subparsers(dest="action", required=True, metavar="ACTION")
    export = _on_a_run(
        actions, "export", "Write the queue as CSV, with a picture of each cell.", out
    )
    export.add_argument("file", type=Path, metavar="FILE.csv")
    add = _on_a_run(
        actions, "import", "Take back the values typed in the column `keyed`.", back
    ).add_argument
    add("file", type=Path, metavar="FILE.csv")
    add("--keyer", metavar="NAME", help="who keyed them (default: the file's name)")
    add("--replace", action="store_true", help="correct values that were keyed before")


def _add_lexicon(commands: "Commands") -> None:
    add = _command(
        commands,
        "lexicon",
        "Build a state's lexicon from a CSV of names and counts.",
        "census lexicon --state OH index-1920.csv --out ohio\n"
        "census-run --state OH --lexicon ohio images/",
    ).add_argument
    add("table", type=Path, metavar="FILE.csv", help="columns: surname, given_name or name; count")
    add("--state", required=True)
    add(
        "--out",
        type=Path,
        default=Path("census-lexicon"),
        metavar="DIR",
        help="default: census-lexicon",
    )
    add("--part", choices=("surname", "given"), help="what a `name` column without commas holds")
    add("--min-count", type=int, default=2, metavar="N", help="drop rarer forms (default: 2)")


def _add_train(commands: "Commands") -> None:
    add = _command(
        commands,
        "train",
        "Train, calibrate and export a model. Run it again to carry on after a stop.",
        "census train --data data/ --pretrained checkpoints/ --out build/training",
    ).add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="holds sheets/ and handwriting/")
    add("--out", type=Path, required=True, metavar="DIR", help="gets model/, folds/ and work/")
    add("--recipe", type=Path, metavar="FILE.toml", help="default: that of the shipped model")
    add(
        "--pretrained",
        type=Path,
        metavar="DIR",
        help="checkpoints to start from (default: make them)",
    )
    add("--fonts", type=Path, default=Path("data/fonts"), metavar="DIR", help="default: data/fonts")
