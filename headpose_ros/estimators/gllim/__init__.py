"""Gaussian locally linear mapping (GLLiM): regression that knows nothing of faces."""
