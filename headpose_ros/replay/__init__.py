"""Recordings in, results out: the node's pipeline over bags, videos and image folders."""
