"""Compiled code. Nothing here checks its input: the packages above do, before they call it."""
