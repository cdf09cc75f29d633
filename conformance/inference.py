"""inference.py [TEXT...]: runs small layers on OpenVINO's GPU device, and compares them with its CPU device's results.

Only the layers whose names contain one of the texts run. The exit status is 1 if any differs.

    python3 -m venv target/openvino && target/openvino/bin/pip install openvino
    eusim exec --platform lnl --check -q -- conformance/with-current target/openvino/bin/python conformance/inference.py

The ten layers are convolutions, matrix products and dense layers, in halves and bytes. Their kernels come from
oneDNN's own generator. With OpenVINO 2026.5.1 on dg2 and lnl, all match the CPU's results to 1/256 of their
largest value, with no finding.
"""

import sys

import numpy as np
import openvino as ov
import openvino.opset13 as ops

random = np.random.default_rng(1)


def values(*shape):
    """Multiples of 1/128 between -1 and 1, which halves and quantized bytes both hold exactly."""
    return (random.integers(-127, 128, shape) / 128).astype(np.float32)


def quantized(node, levels):
    """Rounds to a grid of 1/128, which makes OpenVINO choose 8-bit kernels."""
    high = np.float32(127 / 128)
    low = np.float32(-1) if levels == 256 else -high
    return ops.fake_quantize(node, low, high, low, high, levels)


def operands(data, weights, int8):
    source, weights = ops.parameter(data, np.float32), ops.constant(values(*weights))
    return [source], *((quantized(source, 256), quantized(weights, 255)) if int8 else (source, weights))


def convolution(channels, filters, size, kernel, stride=1, int8=False):
    inputs, data, weights = operands([1, channels, size, size], [filters, channels, kernel, kernel], int8)
    padding = [kernel // 2] * 2
    sums = ops.convolution(data, weights, [stride] * 2, padding, padding, [1, 1])
    return ov.Model(ops.relu(ops.add(sums, values(1, filters, 1, 1))), inputs)


def dense(rows, terms, columns, int8=False):
    inputs, data, weights = operands([rows, terms], [columns, terms], int8)
    return ov.Model(ops.matmul(data, weights, False, True), inputs)


def product(rows, terms, columns, batch=1):
    inputs = [ops.parameter([batch, *shape], np.float32) for shape in ([rows, terms], [terms, columns])]
    return ov.Model(ops.matmul(*inputs, False, False), inputs)


LAYERS = {
    "f16 convolution 3x3": lambda: convolution(16, 32, 16, 3),
    "f16 convolution 1x1": lambda: convolution(64, 48, 14, 1),
    "f16 convolution of a picture": lambda: convolution(3, 16, 33, 5, stride=2),
    "f16 product square": lambda: product(64, 64, 64),
    "f16 product ragged": lambda: product(37, 50, 23, batch=2),
    "f16 product large": lambda: product(256, 512, 192),
    "f16 dense": lambda: dense(32, 256, 128),
    "f16 dense of one row": lambda: dense(1, 512, 100),
    "int8 convolution": lambda: convolution(32, 32, 12, 3, int8=True),
    "int8 dense": lambda: dense(48, 128, 64, int8=True),
}

# On a CPU without VNNI, OpenVINO's 8-bit kernels saturate, so the CPU computes in floats.
DEVICES = [
    ("CPU", {"INFERENCE_PRECISION_HINT": "f32", "LP_TRANSFORMS_MODE": "NO"}),
    ("GPU", {"INFERENCE_PRECISION_HINT": "f16"}),
]

# Of the largest result. A half has 11 bits, and some kernels keep their sums in halves too.
TOLERANCE = 1 / 256


def main(texts):
    core, failures = ov.Core(), 0
    chosen = [name for name in LAYERS if not texts or any(text in name for text in texts)]
    if not chosen:
        sys.exit(f"no layer is named so; there are: {', '.join(LAYERS)}")
    for name in chosen:
        model = LAYERS[name]()
        inputs = [values(*port.shape) for port in model.inputs]
        expected, found = (core.compile_model(model, device, settings)(inputs)[0] for device, settings in DEVICES)
        error = np.abs(found - expected).max() / np.abs(expected).max()
        matches = error <= TOLERANCE
        failures += not matches
        print(f"{name}: {'matches' if matches else 'DIFFERS'}, to {error:.1e} of the largest result", flush=True)
    return int(failures > 0)


sys.exit(main(sys.argv[1:]))
