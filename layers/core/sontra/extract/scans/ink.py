"""How much print a picture of a page holds, judged without reading it."""

import numpy as np
from numpy.typing import NDArray

_TILE = 32
_DIMMEST_PAPER, _PAPER_GRAIN, _FAINTEST_INK = 110, 30, 45
_LEAST_PAPER, _LEAST_BLANK = 0.5, 0.2
_LEAST_STROKES = 24
_STROKES_IN_A_LETTER = 14


def letters_in(shades: NDArray[np.uint8]) -> int:
    """Roughly, at about 100 dots an inch. Print is thin dark strokes, in both directions, on even and light paper."""
    rows, columns = shades.shape[0] // _TILE, shades.shape[1] // _TILE
    if not rows * columns:
        return 0
    grid = shades[: rows * _TILE, : columns * _TILE].reshape(rows, _TILE, columns, _TILE).swapaxes(1, 2)
    tiles = grid.reshape(-1, _TILE, _TILE)
    ordered = np.sort(tiles.reshape(len(tiles), -1), kind="stable").astype(np.int16)
    paper = ordered[:, _TILE * _TILE * 4 // 5, None, None]
    ink = tiles < paper - _FAINTEST_INK
    is_paper = (paper.ravel() >= _DIMMEST_PAPER) & (np.mean(abs(tiles - paper) < _PAPER_GRAIN, (1, 2)) >= _LEAST_PAPER)
    across, down = np.sum(ink[:, :, 1:] > ink[:, :, :-1], (1, 2)), np.sum(ink[:, 1:] > ink[:, :-1], (1, 2))
    # Lines of print have paper between them, which foliage and gravel lack.
    gaps = np.maximum(np.mean(ink.sum(2) <= 1, 1), np.mean(ink.sum(1) <= 1, 1))
    is_print = is_paper & (np.minimum(across, down) >= _LEAST_STROKES) & (gaps >= _LEAST_BLANK)
    # A photograph has a few such places, along the edges of busy ones.
    is_busy = (ordered[:, -_TILE] - ordered[:, _TILE] > _FAINTEST_INK) & ~is_paper
    if is_print.sum() < is_busy.sum() / 2:
        return 0
    return int(np.maximum(across, down)[is_print].sum()) // _STROKES_IN_A_LETTER
