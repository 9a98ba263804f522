"""Where the shipped forms, lexicons and model lie, and the names that mark output."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout keeps them at its top.
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

PIPELINES = _ROOT / "pipelines"
LEXICONS = _ROOT / "lexicons"
MODEL = _ROOT / "model"

# Scans are often kept beside the output, whose pictures must not be taken for scans.
DATABASE = "census.db"
DATABASE_ADDRESS = "database.txt"  # in place of census.db, where the store is on a server
CURVES_PICTURE = "curves.png"
SNIPPETS_MARK = ".census-snippets"
