"""Exact inference on any factor graph, by the junction tree algorithm."""
