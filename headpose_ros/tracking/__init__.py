"""Association, temporal filter and attention, driven by image stamps alone."""
