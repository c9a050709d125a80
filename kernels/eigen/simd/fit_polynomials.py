#!/usr/bin/env python3
"""Prints polynomials.hpp. Needs mpmath: ./fit_polynomials.py | clang-format-19 > polynomials.hpp"""

from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp

mp.mp.dps = 120


class Fit(NamedTuple):
    name: str
    meaning: str
    function: Callable[[mp.mpf], mp.mpf]
    low: float
    high: float
    size: float  # The error allowed is this times 2^-(significand bits + 2).
    weight: Callable[[mp.mpf], mp.mpf] = lambda x: 1  # What multiplies the error at x.
    bits: tuple[int, ...] = (24, 53)


def erfinv_ratio(w: mp.mpf) -> mp.mpf:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def stirling_rest(w: mp.mpf) -> mp.mpf:
    x = 1 / mp.sqrt(w)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_rest(w: mp.mpf) -> mp.mpf:
    x = 1 / mp.sqrt(w)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / w


FITS = [
    Fit("atanh_rest", "(2 atanh(s) / s - 2) / s^2, in s^2",
        lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z, 0, 0.02944, 60),
    Fit("exp_rest", "(e^r - 1 - r) / r^2", lambda r: (mp.expm1(r) - r) / r**2, -0.3467, 0.3466, 6),
    Fit("lgamma_near_2", "lgamma(2 + t) / t", lambda t: mp.loggamma(2 + t) / t, -0.5001, 0.5, 1),
    Fit("stirling_rest", "x (lgamma(x) - Stirling's formula), in 1 / x^2",
        stirling_rest, 0, 1 / 7.5**2, 50),
    Fit("digamma_rest", "x^2 (log(x) - 1 / (2 x) - digamma(x)), in 1 / x^2",
        digamma_rest, 0, 1 / 16, 30),
    Fit("sinc", "sin(pi r) / (pi r), in r^2", lambda z: mp.sincpi(mp.sqrt(z)), 0, 0.25, 1),
    Fit("cot_ratio", "pi r cot(pi r) / (1 - 4 r^2), in r^2",
        lambda z: mp.pi * mp.sqrt(z) * mp.cot(mp.pi * mp.sqrt(z)) / (1 - 4 * z), 0, 0.25, 1),
    Fit("erfinv_centre", "erfinv(x) / x, in w - 2.5, where w = -log(1 - x^2)",
        lambda t: erfinv_ratio(t + 2.5), -2.5, 3.75, 2),
    Fit("erfinv_tail", "the same, in sqrt(w) - 3.25",
        lambda t: erfinv_ratio((t + 3.25) ** 2), -0.75, 0.75, 4),
    Fit("erfinv_far_tail", "the same, in sqrt(w) - 5",
        lambda t: erfinv_ratio((t + 5) ** 2), -1, 1.01, 4),
    Fit("exp2_rest", "(2^r - 1) / r",
        lambda r: mp.expm1(r * mp.ln2) / r, -0.5001, 0.5, 8, abs, (24,)),
    Fit("erf_rest", "erf(x) / x - 1, in x^2",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, 0, 0.81, 3, bits=(24,)),
    Fit("log2_erfc", "log2(erfc(x)), closest where erfc is large",
        lambda x: mp.log(mp.erfc(x), 2), 0.9, 4, 3, mp.erfc, (24,)),
    Fit("log2_normal_tail", "log2(erfc(x / sqrt(2)) / 2), closest where that is large",
        lambda x: mp.log(mp.ncdf(-x), 2), 0, 5.7, 6, lambda x: mp.ncdf(-x), (24,)),
]  # fmt: skip


def coefficients(fit: Fit, bits: int) -> list[mp.mpf]:
    """The shortest least-squares fit on Chebyshev nodes that is close enough."""
    middle, radius = mp.mpf(fit.low + fit.high) / 2, mp.mpf(fit.high - fit.low) / 2
    nodes = [middle + radius * mp.cospi(mp.mpf(2 * i + 1) / 200) for i in range(100)]
    wanted = mp.matrix([fit.weight(x) * fit.function(x) for x in nodes])
    for count in range(2, 40):
        powers = mp.matrix([[fit.weight(x) * x**k for k in reversed(range(count))] for x in nodes])
        terms = mp.lu_solve(powers, wanted)
        if mp.norm(powers * terms - wanted, mp.inf) < fit.size * 2.0 ** -(bits + 2):
            return list(terms)
    raise ValueError(f"{fit.name} does not converge")


def main() -> None:
    print("// Written by fit_polynomials.py. Highest power first, for f32 and then f64.")
    print("#pragma once\n\n#include <array>\n#include <tuple>\n")
    print("namespace opbench::eigen::fits {\n")
    for fit in FITS:
        arrays = [
            ", ".join(
                f"{float(c):.8e}F" if bits == 24 else f"{float(c):.16e}"
                for c in coefficients(fit, bits)
            )
            for bits in fit.bits
        ]
        print(f"/// {fit.meaning}, on [{fit.low:.4g}, {fit.high:.4g}]")
        listed = ", ".join(f"std::array{{{terms}}}" for terms in arrays)
        print(f"inline constexpr std::tuple {fit.name}{{{listed}}};\n")
    print("}  // namespace opbench::eigen::fits")


if __name__ == "__main__":
    main()
