"""Pure functions from snapshots to Plotly figures (plain dicts) and HTML, for page, notebook and replay alike."""
