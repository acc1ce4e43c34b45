"""Results in, Plotly figures out. Figures are plain dicts, which cost a page almost nothing to build."""
