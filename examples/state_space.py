"""A state-space layer, h[t] = a[t] h[t-1] + b[t], over batch x time x channel, and its gradient.

With bfloat16 or float16 data the work is done in float32, and only the stored result is rounded.
"""

from typing import Any

import numpy as np
import upsweep as us
from upsweep.iterators import constant, discard

from place import get, put

Link = tuple[float, float, float]


def forward(a: Any, b: Any, start: Any) -> Any:
    """`start` is the state before the first step, batch x channel."""
    _, h = us.scan((a, b), us.ops.affine, axis=1, init=(1, start), out=(discard, None))
    return h


def chain(later: Link, now: Link) -> Link:
    """A run of steps is (gain, gradient, first a). Its first a acts only on the steps before the run."""
    gain = now[0] * later[2]
    return gain * later[0], gain * later[1] + now[1], now[2]


def backward(a: Any, dh: Any) -> Any:
    """The gradient of b, g[t] = dh[t] + a[t+1] g[t+1]. That of a is g[t] h[t-1]."""
    links = (constant(np.float32(1)), dh, a)
    _, g, _ = us.scan(links, chain, axis=1, reverse=True, out=(discard, None, discard))
    return g


def capture(a: Any, b: Any, start: Any) -> tuple[Any, Any]:
    """For PyTorch tensors on a GPU: a graph, and the h that each replay fills from their contents."""
    import torch  # type: ignore[import-not-found, unused-ignore]

    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        h = forward(a, b, start)
    return graph, h


if __name__ == "__main__":
    a, ones = put(np.full((1, 4, 1), 0.5), np.float16), put(np.ones((1, 4, 1)), np.float16)
    print("h:", get(forward(a, ones, put([[10]]))).ravel().tolist())
    print("gradient:", get(backward(a, ones)).ravel().tolist())
