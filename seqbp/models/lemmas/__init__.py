"""Lemmas from words and their tags: edit rules, a lexicon, and a model that ranks what they propose."""
