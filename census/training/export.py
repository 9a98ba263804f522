"""Networks to ONNX files in int8, and back for further training."""

import copy
import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from census.reading.model import DECODER
from census.training.fitting import save
from census.training.networks.attention import FEATURES, AttentionReader
from census.training.networks.layers import LineReader
from census.training.quantising import with_int8_convolutions, with_int8_lstms, with_int8_storage


def fuse_normalisation(network: nn.Module) -> None:
    """Fold each batch normalisation into the convolution before it."""
    for layers in network.eval().modules():
        for index in range(len(layers) - 1) if isinstance(layers, nn.Sequential) else ():
            convolution, norm = layers[index], layers[index + 1]  # type: ignore[index]
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                layers[index] = nn.utils.fuse_conv_bn_eval(convolution, norm)  # type: ignore[operator]
                layers[index + 1] = nn.Identity()  # type: ignore[operator]


def export_onnx(network: nn.Module, examples: np.ndarray, path: Path) -> None:
    """The `examples` are real cells, which show what range each layer's values take."""
    fuse_normalisation(network := copy.deepcopy(network))
    cells = {"cells": torch.from_numpy(examples[:2])}
    axes = {"cells": [0], "chances": [0]}
    if isinstance(network, LineReader):
        axes = {"cells": [0, 2], "chances": [0, 1], "features": [0, 1]}
    _save(with_int8_lstms(with_int8_convolutions(_traced(network, cells, axes), examples)), path)
    if isinstance(network, AttentionReader):
        inputs = {"features": torch.zeros(1, 9, FEATURES), "texts": torch.zeros(3, 7).long()}
        axes = {"features": [1], "texts": [0, 1], "chances": [0, 1]}
        _save(_traced(network.decoder, inputs, axes), path.with_stem(DECODER))


def import_onnx(network: nn.Module, path: Path) -> None:
    """Load an exported file into a new network of its design, which is fused on the way."""
    fuse_normalisation(network)
    weights = _stored_weights(path)
    if isinstance(network, AttentionReader):
        weights |= {f"decoder.{k}": v for k, v in _stored_weights(path.with_stem(DECODER)).items()}
    # The early head is not exported; it learns again within a few steps.
    network.load_state_dict({k: weights.get(k, v) if "local_head" in k else weights[k]
                             for k, v in network.state_dict().items()})  # fmt: skip


def _stored_weights(path: Path) -> dict[str, Tensor]:
    graph = onnx.load(path).graph
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:  # the exporter stores equal weights once
        if node.op_type == "Identity" and node.input[0] in arrays:
            arrays[node.output[0]] = arrays[node.input[0]]
    for name in [name for name in arrays if name.endswith("_quantized")]:
        plain, whole = name.removesuffix("_quantized"), arrays[name]
        scale = arrays[f"{plain}_scale" if f"{plain}_scale" in arrays else f"{name}_scale"]
        arrays[plain] = whole * scale.reshape(-1, *[1] * (whole.ndim - 1))
    return {name: torch.tensor(array, dtype=torch.float32) for name, array in arrays.items()}


def _traced(
    network: nn.Module, inputs: dict[str, Tensor], free_axes: dict[str, list[int]]
) -> onnx.ModelProto:
    exported = io.BytesIO()
    with warnings.catch_warnings():
        # The newer exporter unrolls an LSTM for one width, so the older one is used on purpose.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            exported,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=[name for name in free_axes if name not in inputs],
            dynamic_axes=free_axes,
            opset_version=17,
            do_constant_folding=False,  # keeps the weights' names; onnxruntime folds as it loads
            dynamo=False,
        )
    return onnx.load_from_string(exported.getvalue())


def _save(model: onnx.ModelProto, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(with_int8_storage(model), path)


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
