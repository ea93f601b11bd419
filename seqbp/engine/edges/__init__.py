"""The edge kinds. Each implements `sweeps.Edges` for one way of joining a node to its parent."""
