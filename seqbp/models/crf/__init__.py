"""Conditional random fields, over a chain or over a dependency tree."""
