"""Time the product beside its peers, as CPU time on one core."""
