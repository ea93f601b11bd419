"""Raw text to sentences of words, by a chain that is learned from a treebank."""
