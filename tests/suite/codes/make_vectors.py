"""Makes `vectors.json` with galois, an independent implementation of Reed-Solomon and BCH codes.

pip install galois==0.5.0
python tests/suite/codes/make_vectors.py > tests/suite/codes/vectors.json
"""

import json

import galois
import numpy as np

REED_SOLOMON = [
    (3, 7, 3),
    (4, 11, 6),
    (7, 32, 20),
    (8, 40, 24),
]  # symbol bits, length, dimension
BCH = [(15, 5), (31, 16), (50, 23), (127, 22)]  # length, dimension


def field(bits: int) -> type[galois.FieldArray]:
    return galois.GF(
        2**bits, irreducible_poly=galois.primitive_poly(2, bits, method="min")
    )


def cases(
    code: galois.ReedSolomon | galois.BCH, dimension: int, random: np.random.Generator
) -> list[dict]:
    """Words at the limit of what the code corrects, without and with erasures, and one beyond it."""
    made = []
    for errors, erasures in [(code.t, 0), (1, code.d - 3), (code.t + 1, 0)]:
        message = code.field.Random(dimension, seed=random)
        codeword = code.encode(message)
        word = codeword.copy()
        ranks = random.permutation(len(word))
        word[ranks < errors] += code.field.Random(errors, low=1, seed=random)
        erased = (errors <= ranks) & (ranks < errors + erasures)
        word[erased] = 0
        decoded, found = code.decode(word, erasures=erased, return_errors=True)
        made.append(
            {
                "message": message.tolist(),
                "codeword": codeword.tolist(),
                "word": [
                    None if gone else symbol
                    for symbol, gone in zip(word.tolist(), erased)
                ],
                "decoded": decoded.tolist() if found >= 0 else None,
            }
        )
    return made


def main() -> None:
    random = np.random.default_rng(1)
    vectors = []
    for bits, length, dimension in REED_SOLOMON:
        full = 2**bits - 1
        code = galois.ReedSolomon(full, full - length + dimension, field=field(bits))
        vectors += [
            {"bits": bits, "distance": code.d, **case}
            for case in cases(code, dimension, random)
        ]
    for length, dimension in BCH:
        bits = length.bit_length()
        full = 2**bits - 1
        code = galois.BCH(full, full - length + dimension, extension_field=field(bits))
        vectors += [
            {"bits": 1, "distance": code.d, **case}
            for case in cases(code, dimension, random)
        ]
    print(
        "[\n"
        + ",\n".join(json.dumps(vector, separators=(",", ":")) for vector in vectors)
        + "\n]"
    )


if __name__ == "__main__":
    main()
