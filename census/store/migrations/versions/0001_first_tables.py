"""The first tables."""

from alembic import op
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    Text,
    UniqueConstraint,
)

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "options",
        Column("name", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )
    op.create_table(
        "models",
        Column("version", Text, primary_key=True),
        Column("record", JSON, nullable=False),
    )
    op.create_table(
        "forms",
        Column("name", Text, primary_key=True),
        Column("definition", Text, nullable=False),
    )
    op.create_table(
        "settings",
        Column("fingerprint", Text, primary_key=True),
        Column("model", Text, ForeignKey("models.version"), nullable=False),
        Column("record", JSON, nullable=False),
    )
    op.create_table(
        "audits",
        Column("model", Text, ForeignKey("models.version"), primary_key=True),
        Column("form", Text, ForeignKey("forms.name"), primary_key=True),
        Column("curves", JSON, nullable=False),
    )
    op.create_table(
        "pages",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("image", Text, nullable=False),
        Column("page", Integer, nullable=False),
        Column("path", Text, nullable=False),
        Column("member", Text),
        Column("sha256", Text, nullable=False),
        Column("same_as", Text, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("cause", Text, nullable=False),
        Column("year", Integer),
        Column("form", Text, nullable=False),
        Column("side", Text, nullable=False),
        Column("width", Integer, nullable=False),
        Column("height", Integer, nullable=False),
        Column("turns", Integer, nullable=False),
        Column("placement", JSON),
        Column("model", Text, ForeignKey("models.version"), nullable=False),
        Column("fingerprint", Text, ForeignKey("settings.fingerprint"), nullable=False),
        Column("district", Text),
        Column("position", Integer),
        UniqueConstraint("image", "page"),
        Index("pages_in_sequence", "district", "position"),
    )
    op.create_table(
        "readings",
        Column("page_id", Integer, ForeignKey("pages.id"), primary_key=True),
        Column("row", Integer, primary_key=True),
        Column("field", Text, primary_key=True),
        Column("line", Integer, nullable=False),
        *(Column(edge, Integer, nullable=False) for edge in ("left", "top", "right", "bottom")),
        Column("ranked", JSON, nullable=False),
        Column("confidence", Float, nullable=False),
        Column("doubt", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "keyings",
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
    op.create_table(
        "queue",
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
    op.create_table(
        "tallies",
        Column("page_id", Integer, ForeignKey("pages.id"), primary_key=True),
        Column("field", Text, primary_key=True),
        *(
            Column(count, Integer, nullable=False)
            for count in ("auto", "queued", "keyed", "audits")
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "leases",
        Column("page_id", Integer, primary_key=True),
        Column("row", Integer, primary_key=True),
        Column("field", Text, primary_key=True),
        Column("holder", Text, nullable=False),
        Column("until", Float, nullable=False),
    )
