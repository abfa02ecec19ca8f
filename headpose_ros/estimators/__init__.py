"""From a face box to a head pose."""
