"""A model folder: the networks as ONNX, and a record of how they were made and calibrated."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from census.errors import UsageError

if TYPE_CHECKING:
    import onnxruntime

FORMAT = 1
RECORD = "model.json"
LINE_READER = "line"
OTHER = "?"  # the class of whatever is on no list
_CELLS_AT_ONCE = 10  # keeps the activations in the processor's cache


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.record: dict[str, Any] = json.loads((folder / RECORD).read_text("utf-8"))
            if self.record["format"] != FORMAT:
                raise UsageError(f"{folder}: made by a newer release. Upgrade census-extract.")
            self.classes: dict[str, list[str]] = self.record["classes"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{folder}: not a model folder: no readable {RECORD}.") from error
        for path in self._network_paths():
            if not path.is_file():
                raise UsageError(f"{folder}: not a whole model folder: {path.name} is missing.")
        self._sessions: dict[str, onnxruntime.InferenceSession] = {}

    def _network_paths(self) -> Sequence[Path]:
        return [self.folder / f"{name}.onnx" for name in (LINE_READER, *self.classes)]

    @cached_property
    def version(self) -> str:
        """A digest of the weights and their calibration, stored with everything that they read."""
        weights = b"".join(path.read_bytes() for path in self._network_paths())
        return hashlib.sha256(weights + json.dumps(self.record).encode()).hexdigest()[:12]

    def run(self, network: str, cells: np.ndarray) -> np.ndarray:
        """Log probabilities: by frame and symbol from the line reader, else by class."""
        session = self._session(network)
        return np.concatenate([
            session.run(None, {"cells": cells[start : start + _CELLS_AT_ONCE]})[0]
            for start in range(0, len(cells), _CELLS_AT_ONCE)
        ])  # fmt: skip

    def _session(self, network: str) -> "onnxruntime.InferenceSession":
        if network not in self._sessions:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            # Pages are read side by side, a process to a core.
            options.intra_op_num_threads = 1
            path = str(self.folder / f"{network}.onnx")
            self._sessions[network] = onnxruntime.InferenceSession(
                path, options, ["CPUExecutionProvider"]
            )
        return self._sessions[network]
