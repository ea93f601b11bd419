"""The steps by which build_bundled_models.py distils the English models."""
