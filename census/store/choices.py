"""What the user has chosen for a run. The store remembers it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from census.errors import UsageError
from census.store.records import Place, StoredPage

DEFAULT_AUDIT = 0.02


@dataclass(frozen=True)
class Choices:
    targets: Mapping[str, float] = field(default_factory=dict)  # only those chosen, by field
    audit: float = DEFAULT_AUDIT  # the share of the cells in the sample
    double_key: bool = False

    def sampled(self, page: StoredPage, place: Place) -> bool:
        """The same cells on every run, so that no result depends on the order of the files."""
        name = f"{page.sha256} {page.read.page} {place}".encode()
        return int.from_bytes(hashlib.blake2s(name).digest()[:4]) < self.audit * 2**32


def check_audit(share: float | None) -> None:
    if share is not None and not 0 <= share <= 1:
        raise UsageError(f"The audit takes a share of the cells such as 0.02 or 2%, not {share:g}.")
