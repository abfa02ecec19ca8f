"""Find faces in a frame, so that a camera alone is enough."""
