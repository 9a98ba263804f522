"""The tables. What the machine read stays apart from what people keyed."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

REVISION = "0001"  # the newest under migrations/versions

metadata = MetaData()

options = Table(
    "options",  # the run's identity, and what the user chose
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

models = Table(
    "models",
    metadata,
    Column("version", Text, primary_key=True),
    Column("record", JSON, nullable=False),
)

forms = Table(
    "forms",
    metadata,
    Column("name", Text, primary_key=True),
    Column("definition", Text, nullable=False),
)

settings = Table(
    "settings",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("model", Text, ForeignKey("models.version"), nullable=False),
    Column("record", JSON, nullable=False),
)

audits = Table(
    "audits",  # what `census triage` last took from the audit
    metadata,
    Column("model", Text, ForeignKey("models.version"), primary_key=True),
    Column("form", Text, ForeignKey("forms.name"), primary_key=True),
    Column("curves", JSON, nullable=False),  # by field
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
    Column("sha256", Text, nullable=False),
    Column("same_as", Text, nullable=False),  # the image that holds this scan's people
    Column("outcome", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("year", Integer),
    Column("form", Text, nullable=False),
    Column("side", Text, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("turns", Integer, nullable=False),
    Column("placement", JSON),  # a keyer's corners
    Column("model", Text, ForeignKey("models.version"), nullable=False),
    Column("fingerprint", Text, ForeignKey("settings.fingerprint"), nullable=False),
    Column("district", Text),  # with `position`, where the settled heading puts the sheet
    Column("position", Integer),
    UniqueConstraint("image", "page"),
    Index("pages_in_sequence", "district", "position"),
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

keyings = Table(
    "keyings",  # append-only: a cell's latest entry counts, unless a later one undoes it
    metadata,
    Column("id", Integer, primary_key=True),
    Column("page_id", Integer, ForeignKey("pages.id"), nullable=False, index=True),
    Column("row", Integer, nullable=False),
    Column("field", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("unsure", Boolean, nullable=False),
    Column("blind", Boolean, nullable=False),
    Column("audit", Boolean, nullable=False),
    Column("undoes", Integer),
    Column("keyer", Text, nullable=False),
    Column("keyed_at", DateTime(timezone=True), nullable=False),
)

# The next two are derived from all the above.
queue = Table(
    "queue",
    metadata,
    Column("page_id", Integer, ForeignKey("pages.id"), primary_key=True),
    Column("row", Integer, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("reason", Text, nullable=False),
    Column("blind", Boolean, nullable=False),
    Column("rank", Integer, nullable=False),
    Index("queue_by_rank", "rank", "page_id", "row", "field"),
    Index("queue_by_field", "field", "rank", "page_id", "row"),
    sqlite_with_rowid=False,
)

tallies = Table(
    "tallies",
    metadata,
    Column("page_id", Integer, ForeignKey("pages.id"), primary_key=True),
    Column("field", Text, primary_key=True),
    *(Column(count, Integer, nullable=False) for count in ("auto", "queued", "keyed", "audits")),
    sqlite_with_rowid=False,
)

leases = Table(
    "leases",
    metadata,
    Column("page_id", Integer, primary_key=True),
    Column("row", Integer, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("holder", Text, nullable=False),
    Column("until", Float, nullable=False),  # seconds since 1970
)
