"""Tunes a matrix transpose with Kernel Tuner. Run it as `eusim exec -- python3 FILE`."""

import numpy as np
from kernel_tuner import tune_kernel

SOURCE = """
kernel void transpose(global float *out, global const float *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    out[x * n + y] = in[y * n + x];
}
"""

n = 128
matrix = np.arange(n * n, dtype=np.float32).reshape(n, n)
arguments = [np.zeros_like(matrix), matrix, np.int32(n)]
shapes = {"block_size_x": [1, 8, 32], "block_size_y": [1, 8]}
results, _ = tune_kernel(
    "transpose", SOURCE, (n, n), arguments, shapes,
    answer=[matrix.T.copy(), None, None], lang="OpenCL", iterations=1, quiet=True,
)
for result in sorted(results, key=lambda result: result["time"]):
    print(f"{result['block_size_x']:2} x {result['block_size_y']}: {1e3 * result['time']:.1f} µs")
