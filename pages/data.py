"""Choose the data that every page uses, and see what makes them easy or hard."""

import streamlit as st

from sgdlab.errors import InputError
from sgdlab.ui import text
from sgdlab.ui.data import own_file, results
from sgdlab.ui.data.form import Form
from sgdlab.ui.data.sidebar import sidebar
from sgdlab.ui.state import open_page

state = open_page("Data")
sidebar(state)
experiment, missing = state.experiment, own_file.is_missing(state)
table = own_file.in_use(state)

about, upload = st.columns([3, 2], gap="medium")
with upload:
    own_file.drop_zone(state)
choices = st.container() if table else st.empty()  # the charts keep their place, and so do not remount

data, diagnosis, refusal = None, None, None
try:
    data = None if missing else results.real_rows(state)
except InputError as error:
    refusal = error

with about:
    results.introduction(experiment, data)
    if missing:
        own_file.request(state)
form = Form(experiment.problem, table, state.update)
if table:
    with choices:
        form.columns()
        form.reading(refusal)

try:  # only now, so that the target can be changed while a minimiser is being found
    diagnosis = None if missing or refusal else results.diagnosis_of(state)
except InputError as error:
    refusal = error
if refusal:
    text.error(refusal)
    with st.container(horizontal=True):
        form.answers(refusal)
elif not missing:
    results.diagnostics(experiment, diagnosis)
results.preview(table, diagnosis.problem.data if diagnosis else data)
