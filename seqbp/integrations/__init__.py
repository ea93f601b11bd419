"""Adapters for other libraries. Each is optional, and imports its library only when it is itself imported."""
