"""CRFs for large and structured tag sets. A tag scores as the sum of its parts, on a chain over a few candidates."""
