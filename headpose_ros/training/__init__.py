"""From labelled images to model files."""
