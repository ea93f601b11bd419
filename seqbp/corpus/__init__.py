"""Sentences in and out."""
