#!/usr/bin/env python3
"""A tiled matrix multiply and a tree reduction with pyopencl, checked against NumPy."""

import sys

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

Floats = NDArray[np.float32]

TILE = 16
GROUP = 128

SOURCE = """
// c = a b, where a is m by k and b is k by n. A work-group computes one tile of c, and stages
// the tiles of a and b that it needs in local memory.
kernel void multiply(global float *c, global const float *a, global const float *b,
                     uint m, uint k, uint n)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    uint x = get_local_id(0), column = get_global_id(0);
    uint y = get_local_id(1), row = get_global_id(1);

    float sum = 0;
    for (uint start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}

// Each work-group adds up its slice of the input, halving the number of terms at every step.
kernel void add_slices(global float *sums, global const float *terms, uint count)
{
    local float partial[GROUP];
    uint item = get_local_id(0);

    partial[item] = get_global_id(0) < count ? terms[get_global_id(0)] : 0;
    for (uint width = GROUP / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < width)
            partial[item] += partial[item + width];
    }
    if (item == 0)
        sums[get_group_id(0)] = partial[0];
}
"""


def groups_for(items: int, size: int) -> int:
    return -(-items // size)


class Accelerator:
    def __init__(self, device: cl.Device) -> None:
        self.context = cl.Context([device])
        self.queue = cl.CommandQueue(self.context)
        program = cl.Program(self.context, SOURCE).build([f"-DTILE={TILE}", f"-DGROUP={GROUP}"])
        self.multiply_kernel = program.multiply
        self.add_kernel = program.add_slices

    def upload(self, array: Floats) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    def allocate(self, floats: int) -> cl.Buffer:
        return cl.Buffer(self.context, cl.mem_flags.READ_WRITE, 4 * floats)

    def download(self, buffer: cl.Buffer, *shape: int) -> Floats:
        array = np.empty(shape, np.float32)
        cl.enqueue_copy(self.queue, array, buffer)
        return array

    def multiply(self, a: Floats, b: Floats) -> Floats:
        (m, k), n = a.shape, b.shape[1]
        c = self.allocate(m * n)
        items = (groups_for(n, TILE) * TILE, groups_for(m, TILE) * TILE)
        inputs = (self.upload(a), self.upload(b), *map(np.uint32, (m, k, n)))
        self.multiply_kernel(self.queue, items, (TILE, TILE), c, *inputs)
        return self.download(c, m, n)

    def add_up(self, values: Floats) -> Floats:
        terms, count = self.upload(values), values.size
        while count > 1:
            groups = groups_for(count, GROUP)
            sums = self.allocate(groups)
            self.add_kernel(self.queue, (groups * GROUP,), (GROUP,), sums, terms, np.uint32(count))
            terms, count = sums, groups
        return self.download(terms, 1)


def check(job: str, result: Floats, expected: NDArray[np.float64]) -> None:
    error = np.abs(result / expected - 1).max()
    if not error < 1e-5:
        sys.exit(f"{job} is wrong: relative error {error:.1e}")
    print(f"{job} matches NumPy: relative error {error:.1e}")


def main() -> None:
    device = cl.get_platforms()[0].get_devices()[0]
    print(device.name)
    accelerator = Accelerator(device)
    random = np.random.default_rng(1)

    a, b = (random.random(shape, np.float32) for shape in [(150, 200), (200, 90)])
    check("The matrix product", accelerator.multiply(a, b), a.astype(np.float64) @ b)

    values = random.random(100_003, np.float32)
    check("The sum", accelerator.add_up(values), values.astype(np.float64).sum(keepdims=True))


if __name__ == "__main__":
    main()
