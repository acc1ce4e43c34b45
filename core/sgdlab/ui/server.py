"""What surrounds every page: start-up, shared styles, and the last stop for errors."""

import contextlib
import gc
from collections.abc import AsyncIterator
from typing import Any

import streamlit as st
from streamlit import net_util
from threadpoolctl import threadpool_limits

from sgdlab.engine.warm import main_kernels_ready
from sgdlab.errors import InputError, MissingFile
from sgdlab.ui import assets, text
from sgdlab.ui.data import own_file
from sgdlab.ui.state import close_page, current
from sgdlab.ui.work import FLOOR, carry_on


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


@FLOOR.taken()
def show(page: Any) -> None:
    assets.style()
    own_file.name_the_file(state := current())
    state.next_turn = None
    try:
        page.run()
        close_page()
        carry_on(state)
        return
    except MissingFile:
        own_file.request(state)
        own_file.drop_zone(state)
    except InputError as error:
        st.error(text.plain(str(error)))
    close_page()


def apologise(_: Exception) -> bool:
    """Streamlit has logged the traceback; the browser gets none of it."""
    st.error("Something went wrong, and the server's log has the details. Change a setting, or reload the page.")
    return True
