"""How good a tagger is, how far its probabilities can be trusted, and where a corpus may be wrong."""
