"""Results that leave the page: tables, figures and scripts."""

from sgdlab.present.exports.document import to_html
from sgdlab.present.exports.script import to_python
from sgdlab.present.exports.tables import curves_table, summary_table, to_csv, to_spreadsheet

__all__ = ["curves_table", "summary_table", "to_csv", "to_html", "to_python", "to_spreadsheet"]
