"""Taggers: training them, asking them, saving and loading them."""
