"""DETR with a ResNet-50 backbone as an ONNX graph, built from its published weights without PyTorch.

Carion et al., "End-to-End Object Detection with Transformers", 2020. Each batch normalisation is folded into its
convolution, and the position embedding is an input.
"""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = Mapping[str, NDArray[np.float32]]

BLOCKS = (3, 4, 6, 3)  # in each stage of ResNet-50
WIDTH, HEADS, LAYERS, QUERIES, CLASSES = 256, 8, 6, 100, 92
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])  # of ImageNet's red, green and blue
EPSILON = 1e-5
OPSET, IR_VERSION = 17, 8


def build(weights: Weights) -> onnx.ModelProto:
    """From RGB `pixels` and their cells' `positions` to each query's class `probabilities` and `boxes`.

    A box is a centre, width and height, in fractions of the picture. The last class is "no object".
    """
    model = helper.make_model(
        helper.make_graph(
            [],
            "detr",
            [
                helper.make_tensor_value_info("pixels", TensorProto.UINT8, ("height", "width", 3)),
                helper.make_tensor_value_info("positions", TensorProto.FLOAT, ("cells", WIDTH)),
            ],
            [
                helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, (QUERIES, CLASSES)),
                helper.make_tensor_value_info("boxes", TensorProto.FLOAT, (QUERIES, 4)),
            ],
        ),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    graph = _Graph(model.graph, weights)
    objects = _decoder(graph, _encoder(graph, _backbone(graph, "pixels"), "positions"), "positions")
    graph.node("Softmax", graph.linear(objects, "class_labels_classifier"), output="probabilities")
    for layer in range(2):
        objects = graph.node("Relu", graph.linear(objects, f"bbox_predictor.layers.{layer}"))
    graph.node("Sigmoid", graph.linear(objects, "bbox_predictor.layers.2"), output="boxes")
    return model


class _Graph:
    """Appends layers to a graph. Tensors are passed by name, and `name` is a layer's prefix among the weights."""

    def __init__(self, graph: onnx.GraphProto, weights: Weights) -> None:
        self._graph, self.weights = graph, weights
        self._names = (f"t{number}" for number in count())

    def constant(self, value: ArrayLike, dtype: type = np.float32) -> str:
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name := next(self._names)))
        return name

    def node(self, operator: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or next(self._names)
        self._graph.node.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def parameters(self, name: str) -> tuple[str, str]:
        return self.constant(self.weights[f"{name}.weight"]), self.constant(self.weights[f"{name}.bias"])

    def reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, self.constant(shape, np.int64))

    def linear(self, x: str, name: str) -> str:
        return self.node("Gemm", x, *self.parameters(name), transB=1)

    def layer_norm(self, x: str, name: str) -> str:
        return self.node("LayerNormalization", x, *self.parameters(name), epsilon=EPSILON)

    def convolution(self, x: str, name: str, batch_norm: str, stride: int = 1) -> str:
        kernel = self.weights[f"{name}.weight"]
        gain, bias, mean, variance = (
            self.weights[f"{batch_norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + EPSILON)
        folded = self.constant(kernel * gain[:, None, None, None]), self.constant(bias - mean * gain)
        return self.node("Conv", x, *folded, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)


def _backbone(graph: _Graph, pixels: str) -> str:
    """Gives a row of `WIDTH` features for each cell."""
    name = "model.backbone.conv_encoder.model"
    x = graph.node("Sub", graph.node("Cast", pixels, to=TensorProto.FLOAT), graph.constant(255 * MEAN))
    x = graph.node("Transpose", graph.node("Div", x, graph.constant(255 * DEVIATION)), perm=[2, 0, 1])
    x = graph.node("Unsqueeze", x, graph.constant([0], np.int64))
    x = graph.node("Relu", graph.convolution(x, f"{name}.conv1", f"{name}.bn1", stride=2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(BLOCKS, 1):
        for block in range(blocks):
            x = _bottleneck(graph, x, f"{name}.layer{stage}.{block}", stride=2 if stage > 1 and block == 0 else 1)
    x = graph.node("Conv", x, *graph.parameters("model.input_projection"))
    return graph.node("Transpose", graph.reshape(x, WIDTH, -1), perm=[1, 0])


def _bottleneck(graph: _Graph, x: str, name: str, stride: int) -> str:
    y = graph.node("Relu", graph.convolution(x, f"{name}.conv1", f"{name}.bn1"))
    y = graph.node("Relu", graph.convolution(y, f"{name}.conv2", f"{name}.bn2", stride))
    y = graph.convolution(y, f"{name}.conv3", f"{name}.bn3")
    if f"{name}.downsample.0.weight" in graph.weights:
        x = graph.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return graph.node("Relu", graph.node("Add", x, y))


def _encoder(graph: _Graph, x: str, positions: str) -> str:
    for layer in range(LAYERS):
        name, placed = f"model.encoder.layers.{layer}", graph.node("Add", x, positions)
        x = _feed_forward(graph, _attention(graph, x, f"{name}.self_attn", placed, placed, x), name)
    return x


def _decoder(graph: _Graph, memory: str, positions: str) -> str:
    """Gives a row of `WIDTH` features for each query."""
    queries = graph.constant(graph.weights["model.query_position_embeddings.weight"])
    keys, x = graph.node("Add", memory, positions), graph.constant(np.zeros((QUERIES, WIDTH)))
    for layer in range(LAYERS):
        name, placed = f"model.decoder.layers.{layer}", graph.node("Add", x, queries)
        x = _attention(graph, x, f"{name}.self_attn", placed, placed, x)
        x = _attention(graph, x, f"{name}.encoder_attn", graph.node("Add", x, queries), keys, memory)
        x = _feed_forward(graph, x, name)
    return graph.layer_norm(x, "model.decoder.layernorm")


def _attention(graph: _Graph, x: str, name: str, queries: str, keys: str, values: str) -> str:
    """Multi-head attention, added to `x` and normalised."""

    def heads(rows: str, projection: str, order: list[int]) -> str:
        split = graph.reshape(graph.linear(rows, f"{name}.{projection}_proj"), -1, HEADS, WIDTH // HEADS)
        return graph.node("Transpose", split, perm=order)

    logits = graph.node("MatMul", heads(queries, "q", [1, 0, 2]), heads(keys, "k", [1, 2, 0]))
    shares = graph.node("Softmax", graph.node("Mul", logits, graph.constant((WIDTH // HEADS) ** -0.5)))
    mixed = graph.node("Transpose", graph.node("MatMul", shares, heads(values, "v", [1, 0, 2])), perm=[1, 0, 2])
    y = graph.linear(graph.reshape(mixed, -1, WIDTH), f"{name}.out_proj")
    return graph.layer_norm(graph.node("Add", x, y), f"{name}_layer_norm")


def _feed_forward(graph: _Graph, x: str, name: str) -> str:
    y = graph.linear(graph.node("Relu", graph.linear(x, f"{name}.fc1")), f"{name}.fc2")
    return graph.layer_norm(graph.node("Add", x, y), f"{name}.final_layer_norm")
