"""What surrounds every page: shared styles, and the last stop for errors."""

from typing import Any

import streamlit as st

from sgdlab.errors import InputError, MissingFile
from sgdlab.ui import assets, lecture, memory, own_methods, text
from sgdlab.ui.data import own_file
from sgdlab.ui.state import State, close_page, current
from sgdlab.ui.work import PAGE_LOCK, carry_on


@PAGE_LOCK.taken()
def show(page: Any) -> None:
    assets.style()
    memory.watch(state := current())
    own_file.attend(state)
    own_methods.attend(state)
    state.next_turn = None
    try:
        page.run()
        _end(state)
        carry_on(state)
        return
    except MissingFile:
        own_file.request(state)
        own_file.drop_zone(state)
    except InputError as error:
        text.error(error)
        own_file.offer_choices(state)
    _end(state)


def _end(state: State) -> None:
    lecture.attend(state)
    close_page()


def apologise(_: Exception) -> bool:
    """Streamlit has logged the traceback; the browser gets none of it."""
    st.error("Something went wrong, and the server's log has the details. Change a setting, or reload the page.")
    return True
