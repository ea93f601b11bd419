"""Probabilistic tagging and factor graphs on one message-passing engine."""
