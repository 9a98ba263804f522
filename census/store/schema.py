"""The tables. What the machine read stays apart from what people keyed."""

from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

REVISION = "0001"  # the newest under migrations/versions
SHEET = "sheet"  # the field, in row 0, under which a whole page is queued

metadata = MetaData()

targets = Table(
    "targets",  # only those that the user chose
    metadata,
    Column("field", Text, primary_key=True),
    Column("max_error", Float, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("version", Text, primary_key=True),
    Column("record", JSON, nullable=False),
)

pages = Table(
    "pages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),  # begins each cell_id and person_id
    Column("image", Text, nullable=False),
    Column("page", Integer, nullable=False),
    Column("path", Text, nullable=False),
    Column("member", Text),
    Column("sha256", Text, nullable=False, index=True),
    Column("outcome", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("year", Integer),
    Column("side", Text, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("lexicon_state", Text, nullable=False),
    Column("model", Text, ForeignKey("models.version"), nullable=False),
    Column("fingerprint", Text, nullable=False),
    UniqueConstraint("image", "page"),
)

readings = Table(
    "readings",
    metadata,
    Column("page_id", Integer, ForeignKey("pages.id"), primary_key=True),
    Column("row", Integer, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("line", Integer, nullable=False),
    *(Column(edge, Integer, nullable=False) for edge in ("left", "top", "right", "bottom")),
    Column("ranked", JSON, nullable=False),  # [value, probability, parts] for each reading
    Column("confidence", Float, nullable=False),
    Column("doubt", Text, nullable=False),
    sqlite_with_rowid=False,
)

queue = Table(
    "queue",  # what still waits; derived from the readings, the keyings and the targets
    metadata,
    Column("page_id", Integer, ForeignKey("pages.id"), primary_key=True),
    Column("row", Integer, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("reason", Text, nullable=False),
    sqlite_with_rowid=False,
)

keyings = Table(
    "keyings",  # append-only: a cell's latest entry counts
    metadata,
    Column("id", Integer, primary_key=True),
    Column("page_id", Integer, ForeignKey("pages.id"), nullable=False, index=True),
    Column("row", Integer, nullable=False),
    Column("field", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("keyer", Text, nullable=False),
    Column("keyed_at", DateTime(timezone=True), nullable=False),
)
