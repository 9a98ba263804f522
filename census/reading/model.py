"""A model folder: the networks as ONNX, and a record of how they were made and calibrated."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from census.errors import UsageError
from census.files import replacing

if TYPE_CHECKING:
    import onnxruntime

FORMAT = 1
RECORD = "model.json"
ATTENTION = "attention"
DECODER = "attention-decoder"
OTHER = "?"  # the class of whatever is on no list
_PIXELS_AT_ONCE = 1600  # across the cells of a batch; keeps the activations in the cache
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]  # its CPU kernel takes longer than the two it replaces


def write_record(folder: Path, record: dict[str, Any]) -> None:
    with replacing(folder / RECORD) as file:
        file.write(json.dumps(record, separators=(",", ":")) + "\n")


class Model:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.record: dict[str, Any] = json.loads((folder / RECORD).read_text("utf-8"))
            if self.record["format"] != FORMAT:
                raise UsageError(f"{folder}: made by a newer release. Upgrade census-extract.")
            self.readers: list[str] = self.record["readers"]
            self.classes: dict[str, list[str]] = self.record["classes"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{folder}: not a model folder: no readable {RECORD}.") from error
        for path in self.network_paths():
            if not path.is_file():
                raise UsageError(f"{folder}: not a whole model folder: {path.name} is missing.")
        self._sessions: dict[str, onnxruntime.InferenceSession] = {}

    def network_paths(self) -> list[Path]:
        names = [*self.readers, *self.classes] + [DECODER] * (ATTENTION in self.readers)
        return [self.folder / f"{name}.onnx" for name in names]

    @cached_property
    def version(self) -> str:
        """A digest of the weights and their calibration, stored with everything that they read."""
        weights = b"".join(path.read_bytes() for path in self.network_paths())
        return hashlib.sha256(weights + json.dumps(self.record).encode()).hexdigest()[:12]

    def run(self, network: str, cells: np.ndarray) -> list[np.ndarray]:
        """Log probabilities by class; or by frame and symbol, with each frame's features."""
        session, step = self._session(network), max(_PIXELS_AT_ONCE // cells.shape[2], 1)
        batches = [
            session.run(None, {"cells": cells[start : start + step]})
            for start in range(0, len(cells), step)
        ]
        return [np.concatenate(output) for output in zip(*batches, strict=True)]

    def spelling_scores(self, features: np.ndarray, texts: list[list[int]]) -> np.ndarray:
        """The attention decoder's log probability for each text, given one cell's features."""
        given = np.zeros((len(texts), max(map(len, texts)) + 2), "i8")
        for row, text in zip(given, texts, strict=True):
            row[1 : len(text) + 1] = text
        inputs = {"features": features[None], "texts": given[:, :-1]}
        chances = self._session(DECODER).run(None, inputs)[0]
        each = np.take_along_axis(chances, given[:, 1:, None], axis=2)[..., 0].cumsum(axis=1)
        return each[np.arange(len(texts)), [len(text) for text in texts]]

    def _session(self, network: str) -> "onnxruntime.InferenceSession":
        if network not in self._sessions:
            import onnxruntime

            options = onnxruntime.SessionOptions()
            # Pages are read side by side, a process to a core.
            options.intra_op_num_threads = 1
            path = str(self.folder / f"{network}.onnx")
            self._sessions[network] = onnxruntime.InferenceSession(
                path, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
            )
        return self._sessions[network]
