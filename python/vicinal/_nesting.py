"""Which rings of a batch are holes, and which belong together."""

from typing import Any

import numpy as np


def find_holes(parent: Any) -> Any:
    """A ring is a hole if an odd number lie around it. Each round climbs twice as far."""
    above, is_odd = parent.copy(), parent >= 0
    climbing = np.flatnonzero(is_odd)
    while len(climbing):
        reached = above[climbing]
        is_odd[climbing] ^= is_odd[reached]
        above[climbing] = above[reached]
        climbing = climbing[above[climbing] >= 0]
    return is_odd


def number_features(parent: Any, is_hole: Any) -> Any:
    """Outer rings count from 0, and a hole has the number of its own."""
    numbers = np.cumsum(~is_hole, dtype=np.int64) - 1
    return np.where(is_hole, numbers[parent], numbers)
