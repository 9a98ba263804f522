"""Networks to ONNX files with int8 weights and convolutions, and back for further training."""

import copy
import io
import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization
from torch import Tensor, nn

from census.reading.model import DECODER
from census.training.fitting import save
from census.training.networks.attention import FEATURES, AttentionReader
from census.training.networks.layers import LineReader

SMALLEST_QUANTISED = 4096  # weights in a tensor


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
    model = _traced(network, cells, axes)
    _save(_with_int8_convolutions(model, examples) if len(axes) > 2 else model, path)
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


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, cells: np.ndarray) -> None:
        self._cells = iter(cells)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"cells": cell[None]} for cell in self._cells), None)


def _with_int8_convolutions(model: onnx.ModelProto, examples: np.ndarray) -> onnx.ModelProto:
    layers = [node.name for node in model.graph.node if node.name.startswith("/convolutions")]
    logging.disable(logging.WARNING)  # its advice to pre-process the graph
    try:
        with tempfile.TemporaryDirectory() as folder:
            quantization.quantize_static(
                model,
                path := Path(folder, "quantised.onnx"),
                _Examples(examples),
                op_types_to_quantize=["Conv", "Relu", "Add"],
                nodes_to_quantize=layers,
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # processors without VNNI overflow on full-range weights
            )
            return onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)


def _save(model: onnx.ModelProto, path: Path) -> None:
    """The remaining matrices are stored as int8 too, and restored to floats as the file loads."""
    graph = model.graph
    for tensor in list(graph.initializer):
        if tensor.data_type != TensorProto.FLOAT or np.prod(tensor.dims) < SMALLEST_QUANTISED:
            continue
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        whole, scale, floats = (f"{name}_{part}" for part in ("quantized", "scale", "floats"))
        scales = np.abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True).clip(1e-12) / 127
        tensor.CopyFrom(numpy_helper.from_array(np.round(weights / scales).astype("i1"), whole))
        graph.initializer.append(numpy_helper.from_array(scales, scale))
        graph.node.insert(0, helper.make_node("Mul", [floats, scale], [name]))
        graph.node.insert(0, helper.make_node("Cast", [whole], [floats], to=TensorProto.FLOAT))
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
