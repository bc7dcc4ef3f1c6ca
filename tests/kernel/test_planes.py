import random
import struct

import numpy as np
import pytest

from sontra.errors import Damaged
from sontra.kernel.planes import pack_array, unpack_array


def block_of(*arrays):
    """Each array is (width, values)."""
    entries = b"".join(struct.pack("<IB", len(values), width) for width, values in arrays)
    planes = (value >> 8 * plane & 255 for width, values in arrays for plane in range(width) for value in values)
    return bytes([len(arrays)]) + entries + bytes(planes)


@pytest.mark.parametrize(("width", "size"), [(width, size) for size in (1, 2, 4, 8) for width in range(size + 1)])
def test_any_slice_comes_back(width, size):
    chance = random.Random(width)
    stored = [chance.getrandbits(8 * width) for _ in range(300)]
    block = block_of((2, [1, 700]), (width, stored))
    for start, count in [(0, 300), (300, 0), *((chance.randrange(150), count) for count in range(150))]:
        values = np.ones(count, f"u{size}")
        unpack_array(block, 1, start, values)
        assert values.tolist() == stored[start : start + count]


@pytest.mark.parametrize(("width", "size"), [(width, size) for size in (1, 2, 4, 8) for width in range(size + 1)])
def test_an_array_gets_as_many_planes_as_its_highest_value_needs(width, size):
    stored = [*range(100 if width else 0), 256**width - 1, 0]
    planes = pack_array(np.array(stored, f"u{size}").repeat(2)[::2])
    assert len(planes) == width
    assert b"".join(planes) == block_of((width, stored))[6:]


def test_a_block_cut_short_anywhere_is_damaged():
    block = block_of((1, [5]), (2, [1, 700]))
    for size in range(len(block)):
        with pytest.raises(Damaged, match="leads outside"):
            unpack_array(block[:size], 1, 0, np.empty(2, np.uint16))


@pytest.mark.parametrize(("number", "start", "kind"), [(2, 0, "u2"), (0, 1, "u2"), (0, 2**64 - 1, "u2"), (0, 0, "u1")])
def test_asking_for_what_the_block_lacks_is_damage(number, start, kind):
    with pytest.raises(Damaged):
        unpack_array(block_of((2, [1, 700]), (1, [5, 6])), number, start, np.empty(2, kind))
