"""How well faces are found, followed and told apart."""
