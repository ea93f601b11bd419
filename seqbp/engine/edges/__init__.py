"""The edge kinds. Each is one way of joining a node to its parent, and provides what `transitions.py` lists."""
