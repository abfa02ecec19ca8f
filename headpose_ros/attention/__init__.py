"""From tracked heads to what people do: where they look, and how they nod and shake."""
