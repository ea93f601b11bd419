"""Raw English text to sentences of words, by rule."""
