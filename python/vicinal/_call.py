"""A call that waits for its inputs, and can be sent to another process."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Call(NamedTuple):
    """An operation with all its arguments but the first."""

    operation: Callable[..., Any]
    names: tuple[str, ...] | None  # of the inputs, if they come as a dict
    arguments: dict[str, Any]

    def __call__(self, inputs: Sequence[Any], **changes: Any) -> Any:
        first = inputs[0] if self.names is None else dict(zip(self.names, inputs, strict=True))
        return self.operation(first, **{**self.arguments, **changes})
