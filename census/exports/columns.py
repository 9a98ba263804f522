"""The columns of the tables, from codebook.toml."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from census.kinds import DEFAULT_FIELDS, HEADING_FIELDS


class Column(NamedTuple):
    name: str
    type: str  # text, integer or fraction
    description: str


def columns_for(fields: Iterable[str]) -> dict[str, list[Column]]:
    """By table, for a run that read these fields."""
    book = tomllib.loads(Path(__file__).with_name("codebook.toml").read_text("utf-8"))
    apart = ("name", "age", *HEADING_FIELDS)
    own = {
        field: book["fields"].get(field, "A column of a user's form")
        for field in (*DEFAULT_FIELDS, *fields)
        if field not in apart
    }
    tables: dict[str, Mapping[str, str]] = {
        "pages": book["pages"],
        "cells": book["cells"],
        "people": book["people"] | own | book["after_fields"],
    }
    types = {"#": "integer", "~": "fraction"}
    return {
        table: [
            Column(name, types.get(text[0], "text"), text.lstrip("#~"))
            for name, text in texts.items()
        ]
        for table, texts in tables.items()
    }
