"""A drop zone that hands each file over once, and keeps none."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from streamlit import config
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from sgdlab.errors import InputError
from sgdlab.ui import text
from sgdlab.ui.browser import widget_value
from sgdlab.ui.state import current
from sgdlab.wording import brief

Receiver = Callable[[bytes, str], None]
#: An upload that is cut off is no fault of the server's, and needs no traceback in its log.
EXCEPTION_HANDLERS: dict[Any, Any] = {ClientDisconnect: lambda *_: Response(status_code=400)}


def uploader(label: str, name: str, receive: Receiver, **look: Any) -> None:
    """`receive(content, file_name)` runs before the page does. If it raises an InputError, that shows below."""
    key = f"{name}-{st.session_state.get(f'{name}-count', 0)}"
    if st.file_uploader(label, key=key, on_change=_arrived, args=(name, key, receive), **look):
        _arrived(name, key, receive)  # a control moved just then, and cut the callback short
        st.rerun()
    refusal, link = st.session_state.get(f"{name}-refusal", ("", None))
    if refusal and link == current().link:
        text.error(refusal)
    else:  # the settings have moved on
        st.session_state.pop(f"{name}-refusal", None)


def _arrived(name: str, key: str, receive: Receiver) -> None:
    state, file = current(), widget_value(key)
    if not isinstance(file, UploadedFile):  # while a file is being read, the browser names it again with every message
        return
    st.session_state.pop(f"{name}-refusal", None)
    try:
        receive(file.getvalue(), file.name)
    except InputError as error:
        st.session_state[f"{name}-refusal"] = (f"{brief(file.name)} was not opened. {error}", state.link)
    finally:
        st.session_state[f"{name}-count"] = st.session_state.get(f"{name}-count", 0) + 1  # a new, empty widget
        _release(file.file_id)


def admit(megabytes: int) -> None:
    """A drop zone's limit holds in the browser only. The server has one of its own, which no public call sets."""
    config.set_option("server.maxUploadSize", megabytes)


def _release(file_id: str) -> None:
    """Streamlit would hold every upload until its user leaves, and has no public way to let one go."""
    context: Any = get_script_run_ctx()
    context.uploaded_file_mgr.remove_file(context.session_id, file_id)
