"""Results as sentences, formulas, charts and files."""
