"""Accuracy in the wild and under hardships, beside the peers."""
