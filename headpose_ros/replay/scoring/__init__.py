"""From a replay's poses, and a reference if there is one, to metrics and a verdict."""
