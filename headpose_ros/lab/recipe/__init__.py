"""The recipe that makes the shipped models from open data."""
