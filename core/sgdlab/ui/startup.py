"""What happens once, as the server starts."""

import contextlib
import gc
from collections.abc import AsyncIterator
from typing import Any

from streamlit import net_util
from threadpoolctl import threadpool_limits

from sgdlab.engine.warm import main_kernels_ready
from sgdlab.ui import assets


@contextlib.asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    """Ends before the first page is served, so no main control waits for the compiler."""
    stay_offline()
    assets.prepare()
    with main_kernels_ready():
        threadpool_limits(1)  # users run side by side; BLAS threads would only fight them
        gc.freeze()  # the collector need never walk the libraries again
        yield


def stay_offline() -> None:
    """Streamlit asks a public service for its own address when a page of another site connects. No option stops it."""
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
