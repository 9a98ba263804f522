"""Makes an ONNX graph compute in int8 where that is quicker, and store its weights so."""

import copy
import logging
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization

SMALLEST_QUANTISED = 4096  # weights in a tensor


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, cells: np.ndarray) -> None:
        self._cells = iter(cells)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"cells": cell[None]} for cell in self._cells), None)


def with_int8_convolutions(model: onnx.ModelProto, examples: np.ndarray) -> onnx.ModelProto:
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


def with_int8_lstms(model: onnx.ModelProto) -> onnx.ModelProto:
    """The weights are converted as the file loads, so it keeps them in the form that torch has."""
    nodes = []
    for node in model.graph.node:
        if node.op_type == "LSTM":
            inputs, ranges = [*node.input, *[""] * (8 - len(node.input))], []
            for at in (1, 2):
                nodes += _to_int8(name := inputs[at])
                inputs[at] = f"{name}/whole"
                ranges += [f"{name}/scales", f"{name}/zeros"]
            node.op_type, node.domain = "DynamicQuantizeLSTM", "com.microsoft"
            node.input[:] = inputs + ranges
        nodes.append(copy.copy(node))
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    if all(opset.domain != "com.microsoft" for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return model


def _to_int8(weights: str) -> list[onnx.NodeProto]:
    """From [direction, gate, input] floats, with a scale for each gate and a reduced range."""

    def step(op: str, inputs: str, output: str, **attributes: Any) -> onnx.NodeProto:
        names = [f"{weights}/{name}" for name in inputs.split()] if inputs else [weights]
        return helper.make_node(op, names, [f"{weights}/{output}"], **attributes)

    return [
        helper.make_node("Constant", [], [f"{weights}/range"], value_float=63.0),
        step("Transpose", "", "by_input", perm=(2, 0, 1)),
        step("Abs", "by_input", "sizes"),
        step("ReduceMax", "sizes", "largest", axes=[0], keepdims=0),
        step("Div", "largest range", "scales"),
        step("Div", "by_input scales", "scaled"),
        step("Round", "scaled", "rounded"),
        step("Transpose", "rounded", "by_direction", perm=(1, 0, 2)),
        step("Cast", "by_direction", "whole", to=TensorProto.INT8),
        step("Sub", "scales scales", "nothing"),
        step("Cast", "nothing", "zeros", to=TensorProto.INT8),
    ]


def with_int8_storage(model: onnx.ModelProto) -> onnx.ModelProto:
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
    return model
