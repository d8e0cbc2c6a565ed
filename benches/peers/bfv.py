"""Runs the comparison behind `Homomorphic()` in Microsoft SEAL, and holds irisilo's sizes against it."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tenseal import sealapi as seal

DEGREE = 4096
PLAIN_MODULUS = 65537

# Planes, rows, columns and shifts each way. The last is the largest template that fits.
GEOMETRIES = [(2, 8, 128, 8), (4, 16, 200, 15), (4, 16, 256, 15), (4, 32, 256, 15)]

Numbers = NDArray[np.int64]


class Bfv:
    def __init__(self) -> None:
        parameters = seal.EncryptionParameters(seal.SCHEME_TYPE.BFV)
        parameters.set_poly_modulus_degree(DEGREE)
        security = seal.SEC_LEVEL_TYPE.TC128
        parameters.set_coeff_modulus(seal.CoeffModulus.BFVDefault(DEGREE, security))
        parameters.set_plain_modulus(PLAIN_MODULUS)
        self.context = seal.SEALContext(parameters, True, security)
        keys = seal.KeyGenerator(self.context)
        public_key, self.relinearisation = seal.PublicKey(), seal.RelinKeys()
        keys.create_public_key(public_key)
        keys.create_relin_keys(self.relinearisation)
        self.encryptor = seal.Encryptor(self.context, public_key)
        self.decryptor = seal.Decryptor(self.context, keys.secret_key())
        self.evaluator = seal.Evaluator(self.context)

    def encrypt(self, coefficients: Numbers) -> seal.Ciphertext:
        terms = reversed(list(enumerate(coefficients % PLAIN_MODULUS)))
        polynomial = " + ".join(
            f"{value:X}x^{power}" for power, value in terms if value
        )
        ciphertext = seal.Ciphertext()
        self.encryptor.encrypt(seal.Plaintext(polynomial or "0"), ciphertext)
        return ciphertext

    def packed_bytes(self, ciphertext: seal.Ciphertext) -> int:
        level = self.context.get_context_data(ciphertext.parms_id())
        bits = level.total_coeff_modulus_bit_count()
        return ciphertext.size() * ciphertext.poly_modulus_degree() * bits // 8

    def dot_products(
        self, reference: Numbers, probe: Numbers, max_shift: int
    ) -> tuple[list[int], int, int, int]:
        """Each shift's dot product, the bytes of the reference and of the result, and the noise budget left."""
        line = reference.shape[1] + 2 * max_shift
        together = DEGREE // line
        total, stored = None, 0
        for first in range(0, len(reference), together):
            part, padding = slice(first, first + together), (max_shift, max_shift)
            continued = np.pad(reference[part], ((0, 0), padding), mode="wrap").ravel()
            spaced = np.pad(probe[part], ((0, 0), (0, 2 * max_shift))).ravel()
            backwards = np.pad(spaced, (0, together * line - len(spaced)))[::-1]
            product = self.encrypt(continued)
            stored += self.packed_bytes(product)
            # Without its leading zeros, the wanted coefficients stay below the degree.
            self.evaluator.multiply_inplace(
                product, self.encrypt(backwards[2 * max_shift :])
            )
            if total is None:
                total = product
            else:
                self.evaluator.add_inplace(total, product)
        self.evaluator.relinearize_inplace(total, self.relinearisation)
        plain = seal.Plaintext()
        self.decryptor.decrypt(total, plain)
        start, half = together * line - 1 - 2 * max_shift, PLAIN_MODULUS // 2
        wanted = range(start, start + 2 * max_shift + 1)
        products = [(plain.data(at) + half) % PLAIN_MODULUS - half for at in wanted]
        budget = self.decryptor.invariant_noise_budget(total)
        return products, stored, self.packed_bytes(total), budget


def irisilo_row(
    irisilo: str, planes: int, rows: int, columns: int, max_shift: int
) -> dict:
    scenario = f"""Scenario(
        population: Synthetic(eyes: 1, captures: 2, planes: {planes}, rows: {rows}, columns: {columns}),
        schemes: [Homomorphic()], rules: [Rule(threshold: 0.4)], max_shift: {max_shift},
        steps: [Enrol(), Genuine(label: "genuine")],
    )"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sizes.ron")
        path.write_text(scenario)
        run = subprocess.run(
            [irisilo, "run", path, "--json"], check=True, capture_output=True
        )
    return json.loads(run.stdout)["rows"][0]


def main(irisilo: str) -> None:
    bfv, random = Bfv(), np.random.default_rng(0)
    for planes, rows, columns, max_shift in GEOMETRIES:
        reference = random.choice([-1, 1], (planes * rows, columns))
        # A perfect match gives the largest sum that the plain modulus must hold.
        probe = np.roll(reference, -1, axis=1)
        products, stored, result, budget = bfv.dot_products(reference, probe, max_shift)
        shifts = range(-max_shift, max_shift + 1)
        assert products == [
            (np.roll(probe, by, axis=1) * reference).sum() for by in shifts
        ]
        # A template is its signs and its mask.
        row = irisilo_row(irisilo, planes, rows, columns, max_shift)
        assert row["bytes_stored"] == 2 * stored
        assert int(row["bytes_per_trial"]) == 2 * (stored + result)
        print(
            f"{rows} x {columns} x {planes}: exact at {len(shifts)} shifts, {budget} bits of noise budget left;",
            f"{2 * stored:,} bytes stored and {2 * (stored + result):,} sent, as in irisilo",
        )


if __name__ == "__main__":
    main(sys.argv[1])
