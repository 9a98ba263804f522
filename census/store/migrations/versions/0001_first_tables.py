"""The first tables."""

from alembic import op
from sqlalchemy import JSON, Column, DateTime, Float, ForeignKey, Integer, Text, UniqueConstraint

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "targets",
        Column("field", Text, primary_key=True),
        Column("max_error", Float, nullable=False),
    )
    op.create_table(
        "models",
        Column("version", Text, primary_key=True),
        Column("record", JSON, nullable=False),
    )
    op.create_table(
        "pages",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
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
        "queue",
        Column("page_id", Integer, ForeignKey("pages.id"), primary_key=True),
        Column("row", Integer, primary_key=True),
        Column("field", Text, primary_key=True),
        Column("reason", Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "keyings",
        Column("id", Integer, primary_key=True),
        Column("page_id", Integer, ForeignKey("pages.id"), nullable=False, index=True),
        Column("row", Integer, nullable=False),
        Column("field", Text, nullable=False),
        Column("value", Text, nullable=False),
        Column("keyer", Text, nullable=False),
        Column("keyed_at", DateTime(timezone=True), nullable=False),
    )
