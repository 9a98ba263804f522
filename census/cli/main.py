"""The `census` and `census-run` commands."""

import logging
import sys
from argparse import Namespace
from collections.abc import Sequence

import census
from census.cli.arguments import build_parser
from census.errors import CensusError, UsageError
from census.resources import PIPELINES

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    try:
        problems = _COMMANDS[options.command](options)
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


def _run(options: Namespace) -> list[str]:
    from census.cli.display import describe, progress_bar

    with progress_bar() as show:
        summary = census.run(
            options.images,
            options.state,
            options.out,
            max_error=dict(options.max_error),
            year=options.year,
            model=options.model,
            lexicon=options.lexicon,
            truth=options.truth,
            workers=options.workers,
            progress=show,
        )
    print(describe(summary, options.out))
    return summary.failures


def _summarise(options: Namespace) -> list[str]:
    from census.cli.display import describe

    action = census.status if options.command == "status" else census.export
    print(describe(action(options.run), options.run))
    return []


def _report(options: Namespace) -> list[str]:
    census.report(options.run, options.truth)
    print(f"Wrote report.html, curves.csv and curves.png in {options.run}.")
    return []


def _queue(options: Namespace) -> list[str]:
    if options.action == "export":
        done = census.export_queue(options.run, options.file)
        print(
            f"Wrote {done.cells:,} lines to {options.file}. In `keyed`, type the value, [blank], "
            "? if unreadable,\n[not a person] for a name, or [checked] for a page."
        )
        return done.problems
    done = census.import_queue(
        options.run, options.file, keyer=options.keyer, replace=options.replace
    )
    left = census.export(options.run).cells_to_key
    print(
        f"Stored {done.cells:,} values; {done.unchanged:,} were there already; "
        f"{len(done.problems):,} refused. The tables are up to date. Cells left to key: {left:,}."
    )
    return done.problems


def _lexicon(options: Namespace) -> list[str]:
    from census.lexicon.user_counts import build_lexicon

    for made in build_lexicon(
        options.table, options.state, options.out, options.part, options.min_count
    ):
        print(
            f"{made.path}: {made.words:,} names kept and {made.dropped:,} rare forms dropped; "
            f"{made.states:,} states, {made.arcs:,} arcs, {made.path.stat().st_size:,} bytes.\n"
            f"  It covers {made.coverage:.1%} of the file's people; "
            f"the national list covers {made.national_coverage:.1%}."
        )
    print(f"Use it with: census-run --state {options.state} --lexicon {options.out} IMAGES")
    return []


def _train(options: Namespace) -> list[str]:
    try:
        from census.training.pipeline import Folders, Training
        from census.training.recipe import load_recipe
    except ImportError as error:
        raise UsageError(
            f"Training needs {error.name}. In the project's folder, run: pip install '.[train]'"
        ) from error

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("census").setLevel(logging.INFO)
    recipe = load_recipe(options.recipe or PIPELINES / "1930-recipe.toml")
    pretrained = options.pretrained or options.out / "pretrained"
    model = Training(recipe, Folders(options.data, options.fonts, pretrained, options.out)).run()
    print(f"Use it with: census-run --model {model} --state STATE IMAGES")
    return []


_COMMANDS = {
    "run": _run,
    "status": _summarise,
    "export": _summarise,
    "report": _report,
    "queue": _queue,
    "lexicon": _lexicon,
    "train": _train,
}
