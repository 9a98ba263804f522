"""The `census` and `census-run` commands."""

import logging
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import census
from census.cli.arguments import build_parser
from census.cli.display import describe, progress_bar
from census.errors import CensusError, UsageError
from census.resources import PIPELINES

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    try:
        problems = _COMMANDS[options.command](options) or []
    except CensusError as error:
        print(f"census: {error}", file=sys.stderr)
        return error.exit_code
    except OSError as error:
        print(f"census: {error.filename or 'writing failed'}: {error.strerror}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("census: stopped. The same command carries on from here.", file=sys.stderr)
        return INTERRUPTED
    for problem in problems:
        print(f"census: {problem}", file=sys.stderr)
    return 1 if problems else 0


def run_main() -> int:
    return main(["run", *sys.argv[1:]])


def _given(options: Namespace, names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names.split()}


def _run(options: Namespace) -> list[str]:
    passed = _given(
        options, "year form fields audit double_key model lexicon truth workers scheduler db"
    )
    with progress_bar() as show:
        summary = census.run(
            options.images, options.state, options.out, max_error=dict(options.max_error),
            progress=show, **passed,
        )  # fmt: skip
    print(describe(summary, options.out))
    return summary.failures


def _status(options: Namespace) -> None:
    print(describe(census.status(options.run, db=options.db), options.run))


def _export(options: Namespace) -> None:
    formats = [name for option in options.format for names in option for name in names]
    print(describe(census.export(options.run, formats, db=options.db), options.run))


def _report(options: Namespace) -> list[str]:
    summary = census.report(options.run, options.truth, db=options.db)
    print(f"Wrote report.html, curves.csv and curves.png in {options.run}.")
    return summary.failures


def _triage(options: Namespace) -> None:
    before = census.status(options.run, db=options.db).cells_to_key
    passed = _given(options, "audit double_key db")
    summary = census.retriage(options.run, max_error=dict(options.max_error), **passed)
    print(describe(summary, options.run))
    print(f"Before this, {before:,} cells were left to key.")


def _key(options: Namespace) -> None:
    def announce(address: str) -> None:
        print(f"Open {address} in a browser. Ctrl-C stops, and writes the tables.", flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with suppress(KeyboardInterrupt):
        census.key(options.run, announce=announce, **_given(options, "host port db"))
    print(describe(census.export(options.run, db=options.db), options.run))


def _queue(options: Namespace) -> list[str]:
    if options.action == "export":
        done = census.export_queue(options.run, options.file, db=options.db)
        print(
            f"Wrote {done.cells:,} lines to {options.file}. In `keyed`, type the value, [blank], "
            "? if unreadable,\n[not a person] for a name, or [not a schedule] for a page."
        )
        return done.problems
    done = census.import_queue(options.run, options.file, **_given(options, "keyer replace db"))
    left = census.export(options.run, db=options.db).cells_to_key
    print(
        f"Stored {done.cells:,} values; {done.unchanged:,} were there already; "
        f"{len(done.problems):,} refused. The tables are up to date. Cells left to key: {left:,}."
    )
    return done.problems


def _lexicon(options: Namespace) -> list[str]:
    from census.keying.surnames import keyed_surnames
    from census.lexicon.user_counts import build_lexicon
    from census.spreadsheet import BadLines

    bad = BadLines()
    runs = [path for path in options.sources if path.is_dir()]
    tables = [path for path in options.sources if path not in runs]
    keyed = [surname for run in runs for surname in keyed_surnames(run, options.state)]
    for made in build_lexicon(
        tables, keyed, complain=bad, **_given(options, "state out part min_count")
    ):
        print(
            f"{made.path}: {made.words:,} names kept and {made.dropped:,} rare forms dropped; "
            f"{made.states:,} states, {made.arcs:,} arcs, {made.path.stat().st_size:,} bytes.\n"
            f"  It covers {made.coverage:.1%} of those people; "
            f"the national list covers {made.national_coverage:.1%}."
        )
    print(f"Use it with: census-run --state {options.state} --lexicon {options.out} IMAGES")
    return bad.messages()


def _train(options: Namespace) -> None:
    try:
        from census.training.pipeline import Folders, Training
        from census.training.recipe import load_recipe
        from census.training.tuning import tune
    except ImportError as error:
        raise UsageError(
            f"Training needs {error.name}. In the project's folder, run: pip install '.[train]'"
        ) from error

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("census").setLevel(logging.INFO)
    if options.run:
        tuned = tune(options.run, options.out, options.steps, options.db)
        print(
            f"Of {tuned.held_back:,} keyed cells that were held back, the run's model reads "
            f"{tuned.wrong_before:,} wrongly and the tuned one {tuned.wrong_after:,}."
        )
        if not (model := tuned.model):
            print("The tuned model is no better, so it was not kept.")
            return
    else:
        recipe = load_recipe(options.recipe or PIPELINES / "recipe.toml")
        pretrained = options.pretrained or options.out / "pretrained"
        model = Training(
            recipe, Folders(options.data, options.fonts, pretrained, options.out)
        ).run()
    print(f"Use it with: census-run --model {model} --state STATE IMAGES")


def _form(options: Namespace) -> None:
    from census.forms.maker import make_form

    made = make_form(options.scans, options.back, options.year, options.rows, options.out)
    for scan in made.passed_over:
        print(f"Passed over {scan}.")
    print(
        f"Found {made.columns} columns and {made.anchors} anchors. Check them on {made.preview},\n"
        f"name the columns to read in {made.path}, and then:\n"
        f"  census-run --form {made.path} --state STATE IMAGES"
    )


_COMMANDS: dict[str, Callable[[Namespace], list[str] | None]] = {
    "run": _run,
    "status": _status,
    "export": _export,
    "report": _report,
    "triage": _triage,
    "key": _key,
    "queue": _queue,
    "lexicon": _lexicon,
    "train": _train,
    "form": _form,
}
