"""What happens once, as the server starts."""

import asyncio
import contextlib
import gc
import threading
import webbrowser
from collections.abc import AsyncIterator
from typing import Any

import streamlit as st
from streamlit import net_util
from threadpoolctl import threadpool_limits

from sgdlab.ui import assets, memory
from sgdlab.ui.data import uploader
from sgdlab.ui.limits import LIMITS
from sgdlab.warm import main_kernels_ready


@contextlib.asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    """Ends before the first page is served, so no main control waits for the compiler."""
    stay_offline()
    assets.prepare()
    uploader.admit(LIMITS.max_upload_mb)
    with main_kernels_ready():
        threadpool_limits(1)  # users run side by side; BLAS threads would only fight them
        gc.freeze()  # the collector need never walk the libraries again
        welcome()
        tidying = asyncio.create_task(memory.keep_tidy())
        yield
        tidying.cancel()


def stay_offline() -> None:
    """Streamlit asks a public service for its own address when a page of another site connects. No option stops it.

    Its greeting would ask too, before any of our code is imported, so .streamlit/config.toml hides that.
    """
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)


def welcome() -> None:
    """Streamlit opens no browser for an `st.App`. The port is listening by now, so an early request just waits."""
    url = address()
    print(f"\nSGD Lab is at {url}\n", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # some browsers return only on exit


def address() -> str:
    """Where a browser finds this server."""
    host = st.get_option("server.address")
    if host in ("0.0.0.0", "::"):
        host = st.get_option("browser.serverAddress")
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    base = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{st.get_option('browser.serverPort')}/{base}"
