"""Start the dashboard with `streamlit run app.py`."""

import streamlit as st

from sgdlab.ui import assets, live, server, startup
from sgdlab.ui.data import uploader


def main() -> None:
    pages = [
        st.Page("pages/playground.py", title="Playground", default=True),
        st.Page("pages/landscape.py", title="Landscape"),
        st.Page("pages/lessons.py", title="Lessons"),
        st.Page("pages/tune.py", title="Tune"),
        st.Page("pages/data.py", title="Data"),
    ]
    server.show(st.navigation(pages, position="top"))


app = st.App(
    main,
    lifespan=startup.lifespan,
    routes=assets.ROUTES + live.ROUTES,
    on_script_error=server.apologise,
    exception_handlers=uploader.EXCEPTION_HANDLERS,
)
