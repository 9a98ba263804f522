"""Stores networks as float16: for onnxruntime to run, and for later training to start from."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from census.layout.cells import CELL_HEIGHT
from census.training.fitting import save
from census.training.networks import LineReader


def export_onnx(network: nn.Module, width: int, path: Path) -> None:
    axes = {0: "cells", 2: "width"} if isinstance(network, LineReader) else {0: "cells"}
    exported = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter unrolls an LSTM for one width, so the older one is used on purpose.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, CELL_HEIGHT, width, dtype=torch.uint8),),
            exported,  # type: ignore[arg-type]
            input_names=["cells"],
            output_names=["chances"],
            dynamic_axes={"cells": axes, "chances": {0: "cells"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(exported.getvalue())
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT:
            # onnxruntime folds the cast away when it loads the file.
            name, stored = tensor.name, f"{tensor.name}.half"
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype("f2"), stored)
            )
            model.graph.node.insert(
                0, helper.make_node("Cast", [stored], [name], to=TensorProto.FLOAT)
            )
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)


def save_weights(network: nn.Module, path: Path) -> None:
    weights = network.state_dict()
    # Variances can outgrow float16, and the vectors are too small to matter.
    save({name: value.half() if value.ndim > 1 else value for name, value in weights.items()}, path)


def load_weights(network: nn.Module, *paths: Path) -> None:
    """Load one checkpoint, or the mean of several that started from the same weights."""
    saved = [torch.load(path) for path in paths]
    network.load_state_dict(
        {name: torch.stack([one[name].float() for one in saved]).mean(0) for name in saved[0]}
    )
