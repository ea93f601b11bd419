"""From the characters of words to their features and scores."""
