"""A batch of contours as features. libvicinal_io makes them, as it does for the command."""

import gc
import json
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from vicinal import _call, _files

if TYPE_CHECKING:
    from vicinal._batch import Contours


def _write(c: "Contours", path: Any, overwrite: bool, progress: Any) -> list[tuple[int, str]]:
    """Run the job, and give its news."""
    c, origin = c.numpy(), c._origin
    c._refuse_listed_holes()
    facts = c._facts
    if "is_hole" in facts and len(strays := np.flatnonzero(facts["is_hole"].data & (c.parent < 0))):
        raise ValueError(
            f"contour {strays[0]} is a hole whose outer ring was left out: choose whole features, "
            "as c[np.isin(c.feature, numbers)] does"
        )
    features = (
        c._handle(c._offsets, None),
        *(facts[n].address() if n in facts else 0 for n in ("parent", "feature", "cells", "value")),
        facts["value"].type if "value" in facts else None,
        origin and origin.grid(),
        origin.place.settled[1] if origin and origin.place else None,
        origin and origin.are_centers,
        origin.has_layers if origin else bool(c.layer.any()),
        origin and origin.mode == "tree",
    )
    operation = origin.operation if origin else "find_contours"
    settings = {"device": "cpu", "progress": progress}
    return _files.run_job(operation, b"", path, settings, {"overwrite": overwrite}, features)


def to_file(c: "Contours", path: Any, overwrite: bool, progress: Any) -> dict[str, Any]:
    """Write a file, and give the summary."""
    news = _write(c, os.fspath(path), overwrite, progress)
    if c._origin and c._origin.unplaced:
        message = "the contours are in rows and columns, since the coordinate {} gives no transform"
        _call.warn([message.format(c._origin.unplaced)], {})
    return _files.summarize(news)


def collection(c: "Contours") -> dict[str, Any]:
    """Parsing what was written is as quick as building the lists, and cannot differ from a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "features.geojson")
        _write(c, path, False, None)
        text = path.read_text("utf-8")
    was_enabled = gc.isenabled()
    gc.disable()  # it would search the new lists for cycles again and again
    try:
        found: dict[str, Any] = json.loads(text)
    finally:
        if was_enabled:
            gc.enable()
    return found
