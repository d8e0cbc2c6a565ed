"""Peers for masked matching at 17 shifts. Each returns its CPU seconds for one pair."""

import importlib.metadata
import importlib.util
import sys
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray
from timing import best_of

MAX_SHIFT = 8
U64 = np.uint64
Bits = NDArray[np.bool_]
Words = NDArray[np.uint64]


def templates(count: int, planes: int, rows: int, columns: int) -> list[Bits]:
    """Codes, and masks that are 80% valid, by template and column."""
    random = np.random.default_rng(count)
    return [
        random.random((count, columns, rows * planes)) < share for share in (0.5, 0.8)
    ]


def pack(bits: Bits) -> Words:
    return np.packbits(bits.reshape(*bits.shape[:-2], -1), axis=-1).view(U64)


@intrinsic
def popcount(_context: Any, _word: Any) -> Any:
    return numba.uint64(numba.uint64), lambda _c, builder, _s, args: builder.ctpop(
        args[0]
    )


@numba.njit
def masked_minimum(
    probe_codes: Words, probe_masks: Words, codes: Words, masks: Words
) -> NDArray[np.float64]:
    out = np.empty((len(probe_codes), len(codes)))
    for p in range(len(probe_codes)):
        for g in range(len(codes)):
            best_differing, best_valid = U64(1), U64(1)
            for s in range(probe_codes.shape[1]):
                differing, valid = U64(0), U64(0)
                for w in range(probe_codes.shape[2]):
                    both = probe_masks[p, s, w] & masks[g, w]
                    valid += popcount(both)
                    differing += popcount((probe_codes[p, s, w] ^ codes[g, w]) & both)
                if differing * best_valid < best_differing * valid:
                    best_differing, best_valid = differing, valid
            out[p, g] = best_differing / best_valid
    return out


def numba_popcount(planes: int, rows: int, columns: int) -> float:
    """Packing and rotating are not timed."""
    count, shifts = 2**23 // (planes * rows * columns), range(-MAX_SHIFT, MAX_SHIFT + 1)
    probes = [
        pack(np.stack([np.roll(bits, shift, 1) for shift in shifts], 1))
        for bits in templates(256, planes, rows, columns)
    ]
    gallery = [pack(bits) for bits in templates(count, planes, rows, columns)]
    return best_of(lambda: masked_minimum(*probes, *gallery)) / (256 * count)


def open_iris(planes: int, rows: int, columns: int) -> float:
    # Its matcher is loaded alone, because importing the package needs OpenCV and ONNX.
    path = importlib.metadata.distribution("open-iris").locate_file(
        "iris/nodes/matcher/utils.py"
    )
    spec = importlib.util.spec_from_file_location("open_iris_matcher", str(path))
    assert spec and spec.loader
    matcher = importlib.util.module_from_spec(spec)
    stand_ins = {
        "iris.io.dataclasses": SimpleNamespace(IrisTemplate=object),
        "iris.io.errors": SimpleNamespace(MatcherError=ValueError),
    }
    with mock.patch.dict(sys.modules, stand_ins):
        spec.loader.exec_module(matcher)

    def by_filter(bits: Bits) -> list[Bits]:
        return list(bits.reshape(columns, rows, -1, 2).transpose(2, 1, 0, 3).copy())

    probe, *gallery = [
        SimpleNamespace(iris_codes=by_filter(code), mask_codes=by_filter(mask))
        for code, mask in zip(*templates(21, planes, rows, columns))
    ]
    return best_of(
        lambda: [
            matcher.simple_hamming_distance(probe, other, MAX_SHIFT)
            for other in gallery
        ]
    ) / len(gallery)
