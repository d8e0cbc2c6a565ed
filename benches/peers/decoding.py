"""The peer for Reed-Solomon and BCH decoding."""

import re

import galois
import numpy as np
from timing import best_of


def galois_seconds(case: str, words: int = 100) -> float | None:
    """CPU seconds for one word of a case of benches/codes.rs, or None if galois lacks that code."""
    parsed = re.match(r"(RS|BCH)\((\d+), (\d+)\), (\d+) errors", case)
    if not parsed:
        return None
    length, dimension, errors = map(int, parsed.groups()[1:])
    if parsed[1] == "BCH":
        code = galois.BCH(length, dimension)
    else:
        full = max(127, 2 ** length.bit_length() - 1)
        code = galois.ReedSolomon(
            full, full - length + dimension, field=galois.GF(full + 1)
        )
    messages, random = (
        code.field.Random((words, dimension), seed=1),
        np.random.default_rng(1),
    )
    received = code.encode(messages)
    for word in received:
        word[random.choice(length, errors, replace=False)] += code.field.Random(
            errors, low=1, seed=random
        )
    assert np.array_equal(code.decode(received), messages)
    return best_of(lambda: code.decode(received), times=1) / words
