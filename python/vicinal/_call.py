"""A call that waits for its inputs, and can be sent to another process."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal import _pieces


class Call(NamedTuple):
    """An operation with all its arguments but the first."""

    operation: Callable[..., Any]
    names: tuple[str, ...] | None  # of the inputs, if they come as a dict
    arguments: dict[str, Any]
    is_labeled: bool = False  # its results state their NoData, and so take no mask

    def __call__(self, inputs: Sequence[Any], **changes: Any) -> Any:
        first = inputs[0] if self.names is None else dict(zip(self.names, inputs, strict=True))
        result = self.operation(first, **{**self.arguments, **changes})
        if not self.is_labeled:
            return result
        return _pieces.pack(result, [_unmasked(part) for part in _pieces.unpack(result)])


def _unmasked(part: _pieces.Marked) -> _pieces.Marked:
    return part._replace(cells=part.cells.data) if np.ma.isMaskedArray(part.cells) else part
