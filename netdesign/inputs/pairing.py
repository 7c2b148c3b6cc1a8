"""Which rows of the links table are the two directions of one track."""

from collections import defaultdict, deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.arrays import Ints


def opposite_rows(tail: Ints, head: Ints, ids: NDArray[np.object_]) -> Ints:
    """For each row the row of its other direction, or -1.

    Among parallel links, those that share an id belong together; the others pair off in their order.
    """
    opposite = [-1] * len(tail)
    ends = list(zip(tail.tolist(), head.tolist(), strict=True))
    for labels in (ids.tolist(), [""] * len(ids)):
        waiting: dict[tuple[Any, ...], deque[int]] = defaultdict(deque)
        for row, ((start, end), label) in enumerate(zip(ends, labels, strict=True)):
            if opposite[row] >= 0 or min(start, end) < 0:
                continue
            if partners := waiting.get((end, start, label)):
                other = partners.popleft()
                opposite[row], opposite[other] = other, row
            else:
                waiting[start, end, label].append(row)
    return np.array(opposite, dtype=np.int64)
