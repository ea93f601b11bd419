"""Generative taggers: hidden Markov chains of order 1 and 2, and the hidden Markov tree."""
