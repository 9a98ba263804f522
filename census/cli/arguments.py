"""The commands' arguments and help."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]
Add = Callable[..., object]


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version  # slow to load

        print(version("census-extract"))
        parser.exit()


def _rate(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%")) / (100 if text.strip().endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate such as 0.05 or 5%") from None


def _target(text: str) -> tuple[str, float]:
    field, equals, rate = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not like name=0.05 or name=5%")
    return field.strip().lower(), _rate(rate)


def _examples(*lines: str) -> str:
    return "examples:\n" + "\n".join(f"  {line}" for line in lines)


def _command(
    commands: "Commands", name: str, summary: str, *examples: str
) -> argparse.ArgumentParser:
    return commands.add_parser(
        name,
        help=summary,
        description=summary,
        epilog=_examples(*examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def _on_a_run(commands: "Commands", name: str, summary: str, *examples: str) -> Add:
    add = _command(commands, name, summary, *examples).add_argument
    add("run", type=Path, metavar="RUN", help="a run's output folder")
    _add_database(add)
    return add


def _add_database(add: Add) -> None:
    add("--db", metavar="URL", help="keep the store on PostgreSQL: postgresql://user@host/database")


def _add_choices(add: Add) -> None:
    add(
        "--max-error",
        type=_target,
        action="append",
        default=[],
        metavar="FIELD=RATE",
        help="the error allowed among a field's accepted cells; may be repeated "
        "(defaults: name 10%%, sex, race and marital 1%%, the others 2%%)",
    )
    add("--audit", type=_rate, metavar="RATE", help="the share of cells to audit (default: 2%%)")
    add(
        "--double-key",
        action=argparse.BooleanOptionalAction,
        help="show keyers no suggestions, and send disagreements with the machine to arbitration",
    )


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="census",
        description="Turn scanned US census sheets into a table of people.",
        epilog=_examples("census run --state OH images/", "census key census-out"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add_commands in (_add_run, _add_keying, _add_output, _add_lexicon, _add_train, _add_form):
        add_commands(commands)
    return parser


def _add_run(commands: "Commands") -> None:
    add = _command(
        commands,
        "run",
        "Read scans into a table of people, and queue what is doubtful.",
        "census-run --state OH images/",
        "census-run --state Ohio reel.zip --out reel-1788 --fields all --max-error name=5%",
    ).add_argument
    add("images", type=Path, help="a folder of scans, a ZIP of them, or one file")
    add("--state", required=True, help="where the sheets are from, such as OH or Ohio")
    add("--out", type=Path, default=Path("census-out"), metavar="RUN", help="default: census-out")
    add("--fields", default="", metavar="LIST", help="`all`, or such as name,age (default: ten)")
    add("--year", type=int, help="read only this year's schedules (default: 1900 to 1950)")
    add("--form", type=Path, metavar="FILE.toml", help="read a form from `census form` instead")
    _add_choices(add)
    add("--model", type=Path, metavar="DIR", help="a model folder from `census train`")
    add("--lexicon", type=Path, metavar="DIR", help="a folder from `census lexicon`")
    add("--truth", type=Path, metavar="PATH", help="transcriptions to measure the report against")
    add("--workers", type=int, metavar="N", help="default: one for each core, up to 8")
    add("--scheduler", metavar="ADDRESS", help="read on a Dask cluster, such as tcp://host:8786")
    _add_database(add)


def _add_keying(commands: "Commands") -> None:
    add = _on_a_run(commands, "key", "Key the queue on a web page.", "census key census-out")
    add("--port", type=int, default=8130, help="default: 8130; 0 takes any free one")
    add("--host", default="127.0.0.1", help="where to listen; beyond loopback, a token is needed")
    out, back = (f"census queue {way} census-out queue.csv" for way in ("export", "import"))
    queue = _command(commands, "queue", "Key the queue in a spreadsheet.", out, back)
    actions = queue.add_subparsers(dest="action", required=True, metavar="ACTION")
    add = _on_a_run(actions, "export", "Write the queue as CSV, with a picture of each cell.", out)
    add("file", type=Path, metavar="FILE.csv")
    add = _on_a_run(actions, "import", "Take back the values typed in the column `keyed`.", back)
    add("file", type=Path, metavar="FILE.csv")
    add("--keyer", metavar="NAME", help="who keyed them (default: the file's name)")
    add("--replace", action="store_true", help="correct values that were keyed before")
    _add_choices(
        _on_a_run(
            commands,
            "triage",
            "Refit the thresholds on the audit, and apply any new targets. No scan is read.",
            "census triage census-out",
            "census triage census-out --max-error name=5% --audit 10%",
        )
    )


def _add_output(commands: "Commands") -> None:
    summary = "Show pages by outcome, cells by status and the keying left."
    _on_a_run(commands, "status", summary, "census status census-out")
    summary = "Write a run's files again, with what has been keyed."
    add = _on_a_run(commands, "export", summary, "census export census-out --format xlsx,alto")
    add(
        "--format",
        type=lambda text: text.lower().replace(",", " ").split(),
        action="append",
        nargs="+",
        default=[],
        help="besides csv: parquet, xlsx, page (PAGE XML) or alto",
    )
    summary = "Write the report with its automation/error curves."
    add = _on_a_run(commands, "report", summary, "census report census-out --truth transcriptions/")
    add("--truth", type=Path, metavar="PATH", help="transcriptions to measure against")


def _add_lexicon(commands: "Commands") -> None:
    add = _command(
        commands,
        "lexicon",
        "Build a state's lexicon from CSVs of names and counts, and from runs' keyed surnames.",
        "census lexicon --state OH index-1920.csv census-out --out ohio",
        "census-run --state OH --lexicon ohio images/",
    ).add_argument
    add("sources", type=Path, nargs="+", metavar="SOURCE", help="a CSV file, or a run's folder")
    add("--state", required=True)
    add(
        "--out",
        type=Path,
        default=Path("census-lexicon"),
        metavar="DIR",
        help="default: census-lexicon",
    )
    add("--part", choices=("surname", "given"), help="what a `name` column without commas holds")
    add(
        "--min-count",
        type=int,
        default=2,
        metavar="N",
        help="drop a CSV's rarer forms (default: 2)",
    )


def _add_train(commands: "Commands") -> None:
    parser = _command(
        commands,
        "train",
        "Fine-tune on a run's keyed cells, or train anew. Run it again to carry on after a stop.",
        "census train --run census-out --out tuned",
        "census train --data data/ --pretrained checkpoints/pretrained --out build/training",
    )
    add, source = parser.add_argument, parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--run", type=Path, metavar="RUN", help="fine-tune that run's model")
    source.add_argument("--data", type=Path, metavar="DIR", help="holds sheets/ and handwriting/")
    add("--out", type=Path, required=True, metavar="DIR", help="gets model/ and work/")
    add("--steps", type=int, metavar="N", help="of fine-tuning (default: by the cells keyed)")
    _add_database(add)
    add("--recipe", type=Path, metavar="FILE.toml", help="default: that of the shipped model")
    add(
        "--pretrained",
        type=Path,
        metavar="DIR",
        help="checkpoints to start from (default: make them)",
    )
    add("--fonts", type=Path, default=Path("data/fonts"), metavar="DIR", help="default: data/fonts")


def _add_form(commands: "Commands") -> None:
    add = _command(
        commands,
        "form",
        "Make the definition of a ruled form from a few upright scans of it. Needs Tesseract.",
        "census form scans/ --year 1880 --rows 50 --out forms/1880.toml",
    ).add_argument
    add("scans", type=Path, nargs="+", help="files or folders")
    add(
        "--back",
        type=Path,
        nargs="+",
        default=[],
        metavar="SCAN",
        help="of a side B, if it has one",
    )
    add("--year", type=int, required=True)
    add("--rows", type=int, required=True, metavar="N", help="the lines for people on one side")
    add("--out", type=Path, required=True, metavar="FILE.toml")
