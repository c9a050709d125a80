"""The narrow formats' conversions, on every bit pattern, against ml_dtypes and PyTorch."""

import ctypes
import sys
import unittest
from typing import Any

import ml_dtypes
import numpy
import torch

OURS = ctypes.CDLL(sys.argv.pop(1))
#: Their bits, and their types in NumPy and in PyTorch.
FORMATS = {
    "f16": (16, numpy.float16, torch.float16),
    "bf16": (16, ml_dtypes.bfloat16, torch.bfloat16),
    "f8e4m3": (8, ml_dtypes.float8_e4m3fn, torch.float8_e4m3fn),
    "f8e5m2": (8, ml_dtypes.float8_e5m2, torch.float8_e5m2),
    "f8e8m0": (8, ml_dtypes.float8_e8m0fnu, torch.float8_e8m0fnu),
    "f4": (4, ml_dtypes.float4_e2m1fn, None),
    "i4": (4, ml_dtypes.int4, None),
}
# No format keeps, or has a tie in, the last 12 bits of an f32: they only tell whether it is exact.
UPPER = numpy.arange(1 << 20, dtype=numpy.uint32) << 12
FLOATS = numpy.concatenate([UPPER, UPPER | 1, UPPER | 0xFFF]).view(numpy.float32)


def convert(function: Any, name: str, source: Any, dtype: Any) -> Any:
    result = numpy.full(len(source), 77, dtype)
    function(name.encode(), source.ctypes, result.ctypes, ctypes.c_size_t(len(source)))
    return result


def decoded(name: str, codes: Any) -> Any:
    return convert(OURS.decode, name, codes.astype(numpy.uint32), numpy.float32)


def rounded(name: str, values: Any) -> Any:
    return decoded(name, convert(OURS.encode, name, values, numpy.uint32))


class Formats(unittest.TestCase):
    def assert_same(self, ours: Any, theirs: Any) -> None:
        """Any NaN is as good as another, but the zeros differ."""
        theirs = numpy.asarray(theirs).astype(numpy.float32)
        numpy.testing.assert_array_equal(ours, theirs)
        numpy.testing.assert_array_equal(*(numpy.signbit(x[ours == 0]) for x in (ours, theirs)))

    def test_every_code_has_their_value(self) -> None:
        for name, (bits, in_numpy, in_torch) in FORMATS.items():
            with self.subTest(name):
                codes = numpy.arange(1 << bits).astype(numpy.uint16 if bits == 16 else numpy.uint8)
                self.assert_same(decoded(name, codes), codes.view(in_numpy))
                if in_torch is not None:
                    theirs = torch.from_numpy(codes).view(in_torch).float()
                    self.assert_same(decoded(name, codes), theirs.numpy())

    def test_every_float_rounds_as_theirs_does(self) -> None:
        for name, (_, in_numpy, in_torch) in FORMATS.items():
            if name == "i4":
                continue
            with self.subTest(name):
                values = FLOATS
                if name == "f8e8m0":  # They disagree on signs, zero and denormals.
                    values = values[values >= 2.0**-126]
                elif name == "f4":  # It has no NaN.
                    values = values[~numpy.isnan(values)]
                # We saturate, where ml_dtypes and an older PyTorch give NaN.
                within = numpy.clip(values, -448, 448) if name == "f8e4m3" else values
                self.assert_same(rounded(name, values), within.astype(in_numpy))
                if in_torch is not None:
                    theirs = torch.from_numpy(within).to(in_torch).float()
                    self.assert_same(rounded(name, values), theirs.numpy())

    def test_the_least_scale_is_its_own_code(self) -> None:
        least = numpy.array([0, 2.0**-127], numpy.float32)
        self.assertEqual(convert(OURS.encode, "f8e8m0", least, numpy.uint32).tolist(), [0, 0])


if __name__ == "__main__":
    with numpy.errstate(all="ignore"):
        unittest.main()
