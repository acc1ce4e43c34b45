"""A comparison as one HTML file that needs no network."""

import html

from sgdlab.present import report
from sgdlab.settings.files import to_json
from sgdlab.studies.comparison import Comparison
lazy from sgdlab.present.charts.plot import plot
lazy from sgdlab.present.charts.results import Charts

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>SGD Lab</title>
<body style="max-width: 80rem; margin: 1rem auto; font-family: sans-serif; color: #1f2733">
{figure}
<p>{sentences}</p>
<details><summary>Every setting, as an experiment file</summary><pre>{settings}</pre></details>
</body>
</html>
"""


def to_html(comparison: Comparison, picture: Charts | None = None) -> str:
    """The charts or a picture, stamped with their settings, and what the page says about them."""
    config = {"displaylogo": False, "modeBarButtons": [["toImage", "zoom2d", "pan2d", "autoScale2d"]]}
    figure = plot(picture or comparison).to_html(
        full_html=False, auto_play=False, include_plotlyjs=True, config=config, div_id="figure"
    )
    findings = report.findings(comparison, report.rows(comparison))
    notes = [*report.troubles(comparison), *report.theorems(comparison), comparison.problem.data.credit]
    sentences = " ".join([*findings, *notes])
    settings = to_json(comparison.experiment)
    return _PAGE.format(figure=figure, sentences=html.escape(sentences), settings=html.escape(settings))
