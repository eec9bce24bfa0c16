"""The jobs that the benchmark times through pyopencl.

Each line of input is `prepare JOB SIZE`, `run` or `check`, and is answered with nanoseconds.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from numpy.typing import NDArray

# What is timed, and whether the outcome of its last run, after so many, is right.
Job = tuple[Callable[[], Any], Callable[[Any, int], bool]]

# So short a job is repeated within a run, or it would find the device idle every time.
SHORT_NS = 1_000_000

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def words(size: int) -> NDArray[np.int32]:
    return np.arange(size // 4, dtype=np.int32) & 7


def launch(count: int) -> Job:
    kernel = cl.Program(context, "kernel void k(global int *x) { ++*x; }").build().k
    counter = arrays.zeros(queue, 1, np.int32)

    def run() -> None:
        for _ in range(count):
            kernel(queue, (1,), None, counter.data)
        queue.finish()

    return run, lambda _, runs: bool(counter.get()[0] == runs * count)


def copy(size: int) -> Job:
    data, back = words(size), np.zeros(size // 4, np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, size)

    def run() -> None:
        cl.enqueue_copy(queue, buffer, data)
        cl.enqueue_copy(queue, back, buffer)

    return run, lambda _, __: np.array_equal(data, back)


def mapping(size: int) -> Job:
    array = arrays.zeros(queue, size // 4, np.int32)
    flags = cl.map_flags.READ | cl.map_flags.WRITE

    def run() -> None:
        mapped, _ = cl.enqueue_map_buffer(queue, array.data, flags, 0, array.shape, np.int32)
        mapped[0] += 1
        mapped.base.release(queue)
        queue.finish()

    return run, lambda _, runs: bool(array.get()[0] == runs)


def round_trip(size: int) -> Job:
    data = words(size)
    return lambda: arrays.to_device(queue, data).get(), lambda back, _: np.array_equal(back, data)


def computation(formula: Callable[[Any, Any], Any]) -> Callable[[int], Job]:
    """`formula` takes an array and its module, which is NumPy or pyopencl's like of it."""

    def prepare(size: int) -> Job:
        data = words(size)
        array = arrays.to_device(queue, data)

        def run() -> object:
            result = formula(array, arrays)
            queue.finish()
            return result

        return run, lambda result, _: np.array_equal(result.get(), formula(data, np))

    return prepare


JOBS: dict[str, Callable[[int], Job]] = {
    "launch": launch,
    "copy": copy,
    "map": mapping,
    "array": round_trip,
    "arithmetic": computation(lambda a, _: 2 * a + a),
    "dot": computation(lambda a, module: module.dot(a, a)),
    "scan": computation(lambda a, module: module.cumsum(a)),
}


def serve() -> None:
    runs, outcome = 0, None
    for line in sys.stdin:
        elapsed, repeats = 0, 0
        match line.split():
            case ["prepare", job, size]:
                runs, (run, is_right) = 0, JOBS[job](int(size))
            case ["run"]:
                start = time.perf_counter_ns()
                while elapsed < SHORT_NS:
                    outcome, repeats = run(), repeats + 1
                    elapsed = time.perf_counter_ns() - start
                runs += repeats
            case ["check"] if not is_right(outcome, runs):
                sys.exit("the result is wrong")
        print(elapsed // max(repeats, 1), flush=True)


serve()
