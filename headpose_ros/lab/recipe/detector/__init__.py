"""How the built-in detector is trained."""
