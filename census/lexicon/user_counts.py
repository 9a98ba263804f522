"""Builds a state's lexicon from a user's list of names, such as an earlier census's index."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from census.alphabet import fold, squeeze
from census.errors import TableError, UsageError
from census.lexicon.graph import graph_name
from census.lexicon.tables import state_code, word_list
from census.names import Name
from census.spreadsheet import Complain, Row, find_columns, read_rows, refuse
from census.spreadsheet_damage import is_formula_error

PARTS = ("surname", "given")
MOST_WORDS = 2_000_000
LONGEST_WORD = 40
_TOTALS = {"total", "totals", "grand total", "all other names"}
_COLUMNS = {
    "surname": ("surname", "last_name", "lastname", "family_name", "namelast"),
    "given": ("given_name", "given", "given_names", "first_name", "firstname", "namefrst"),
    "name": ("name", "full_name"),
    "count": ("count", "counts", "n", "frequency", "freq", "number", "total", "occurrences"),
}


@dataclass(frozen=True)
class LexiconReport:
    part: str
    path: Path
    words: int
    dropped: int  # forms too rare to keep
    coverage: float  # the share of the file's people whose name is kept
    national_coverage: float  # the share whose name the shipped list has
    states: int
    arcs: int


def build_lexicon(
    tables: Sequence[Path],
    keyed_surnames: Sequence[str],
    state: str,
    out: Path,
    part: str | None = None,
    min_count: int = 2,
    complain: Complain = refuse,
) -> list[LexiconReport]:
    """A keyed surname is kept however rare: it is written once for a whole family."""
    from census.lexicon import compiler

    state, reports = state_code(state), []
    keyed = Counter(
        fold(surname) for surname in keyed_surnames if _is_a_name(surname, fold(surname))
    )
    totals: dict[str, Counter[str]] = defaultdict(
        Counter, {"surname": keyed.copy()} if keyed else {}
    )
    for table in tables:
        for name, counts in count_names(table, part, complain).items():
            totals[name].update(counts)
    if not totals:
        raise UsageError("No surname has been keyed in full yet.")
    for name, counts in totals.items():
        kept = {
            w: n for w, n in counts.items() if n >= min_count or (name == "surname" and w in keyed)
        }
        if not kept:
            raise TableError(f"{tables[0]}: no {name} occurs {min_count} times. Lower --min-count.")
        national = word_list(name) if name == "surname" else word_list("male") | word_list("female")
        graph = compiler.to_graph(compiler.word_acceptor(kept))
        graph.save(path := out / graph_name(name, state))
        listed = sum(count for word, count in counts.items() if squeeze(word) in national)
        shares = (sum(kept.values()) / counts.total(), listed / counts.total())
        sizes = (len(graph.finals), len(graph.labels))
        reports.append(
            LexiconReport(name, path, len(kept), len(counts) - len(kept), *shares, *sizes)
        )
    return reports


def count_names(
    table: Path, part: str | None, complain: Complain = refuse
) -> dict[str, Counter[str]]:
    """People by folded surname and by first given name. Without a count, a line is one person."""
    header = find_columns(table, [name for kind in (*PARTS, "name") for name in _COLUMNS[kind]])
    columns = {
        kind: found
        for kind, names in _COLUMNS.items()
        if (found := next((n for n in names if n in header), None))
    }
    counts: dict[str, Counter[str]] = {name: Counter() for name in ([part] if part else PARTS)}
    for row in read_rows(table, list(columns.values()), complain):
        if _TOTALS.intersection(map(fold, row.values())):
            continue
        people = row.whole_number(columns["count"], complain) if "count" in columns else 1
        if any(is_formula_error(row[column]) for column in columns.values()):
            complain(table, row.line, "a spreadsheet took a value for a formula")
            continue
        for name, text in _parts(row, columns, part).items():
            word = fold(text) if name == "surname" else fold(text).partition(" ")[0]
            if name in counts and people and _is_a_name(text, word):
                counts[name][word] += people
                if len(counts[name]) > MOST_WORDS:
                    raise TableError(f"{table}: over the limit of {MOST_WORDS:,} different names.")
    if not any(counts.values()):
        raise TableError(f"{table}: holds no names.")
    return {name: found for name, found in counts.items() if found}


def _is_a_name(text: str, word: str) -> bool:
    """Initials, and forms with a mark for an illegible letter, are not."""
    return bool(re.fullmatch(rf"[a-z ]{{2,{LONGEST_WORD}}}", word)) and not set(text) & set("?*")


def _parts(row: Row, columns: dict[str, str], part: str | None) -> dict[str, str]:
    if separate := {name: row[columns[name]] for name in PARTS if name in columns}:
        return separate
    if "," in (text := row[columns["name"]]) or not text:
        name = Name.parse(text)
        return {"surname": name.surname, "given": name.given_name}
    if part is None:
        raise UsageError(
            f"{row.path}, line {row.line}: is {text!r} a surname or a given name? Say which with "
            "--part, or call the column `surname` or `given_name`."
        )
    return {part: text}
