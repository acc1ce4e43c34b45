"""A slider that moves curves while it is dragged. Streamlit's own sliders only report on release."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sgdlab.present.charts.frames import Frames, hold_axes
from sgdlab.ui.chart import Handler, mount


def scrub(
    frames: Frames,
    ticks: Sequence[str],
    key: str,
    label: str,
    selected: int,
    on_release: Callable[[int], None] | None = None,
    stamp: str = "",
    height: int = 380,
    captions: Sequence[str] = (),
    on_click: Handler | None = None,
    held: str = "xy",
    plays: bool = False,
) -> None:
    """A frame is the row of figures for one tick. All go to the browser, which redraws without the server.

    `on_release` is a callback, and gets the place of the tick; `on_click` is as for `chart.show`.
    With no frames, or at an empty one, the last figures stay, dimmed. `held` names the axes that stay put.
    With `plays` it has a Play button.
    """

    def released(place: Any) -> None:
        if on_release and isinstance(place, int) and 0 <= place < len(ticks):
            on_release(place)

    data = _shared(hold_axes(frames, held)) | {
        "ticks": list(ticks), "captions": list(captions), "label": label,
        "selected": selected, "stamp": stamp, "height": height, "reports": on_release is not None,
        "clickable": on_click is not None, "plays": plays,
    }  # fmt: skip
    events = ({"release": released} if on_release else {}) | ({"click": on_click} if on_click else {})
    mount("scrubber", key, data, events)


def _shared(frames: Frames) -> dict[str, Any]:
    """Each trace and each array once. A figure lists the places of its traces, and a trace has {"shared": place}."""
    arrays: dict[Any, tuple[int, Any]] = {}
    traces = {id(trace): trace for frame in frames for figure in frame for trace in figure["data"]}
    places = {identity: place for place, identity in enumerate(traces)}

    def shared(value: Any) -> Any:
        if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype.kind not in "fiu":
            return value
        return {"shared": arrays.setdefault((value.dtype, value.tobytes()), (len(arrays), value))[0]}

    return {
        "frames": [[f | {"data": [places[id(trace)] for trace in f["data"]]} for f in frame] for frame in frames],
        "traces": [{name: shared(value) for name, value in trace.items()} for trace in traces.values()],
        "arrays": [array for _, array in arrays.values()],
    }
