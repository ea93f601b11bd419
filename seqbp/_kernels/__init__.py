"""Compiled code. Only its arguments' types are checked here: the packages above check lengths and values."""
