"""A replay's results as tables, plots and a page."""
