"""The arguments that several operations share."""

import operator
import secrets
from typing import Any, NamedTuple

from vicinal import _arrays


class Work(NamedTuple):
    """The arguments that every operation has."""

    device: str
    threads: int | None
    out: Any
    memory: int | str | None
    verify: bool
    progress: _arrays.Progress | None

    def settings(self, stream: int) -> Any:
        """What the extension takes."""
        return (self.device, self.threads, stream, self.memory, self.verify, self.progress)


def whole_number(value: int, argument: str) -> int:
    """An integer, or an error that names the argument."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{argument} must be an integer, not {value!r}") from None


def settled_seed(seed: int | None) -> int:
    """None draws a fresh one."""
    return secrets.randbits(64) if seed is None else seed
