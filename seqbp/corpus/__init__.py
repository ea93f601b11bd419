"""Sentences in and out."""

from seqbp.corpus.objects import as_sentence
from seqbp.corpus.reading import as_corpus, open_input, read_corpus
from seqbp.corpus.records import Record
from seqbp.corpus.sentence import Corpus, Sentence, Source

__all__ = ["Corpus", "Record", "Sentence", "Source", "as_corpus", "as_sentence", "open_input", "read_corpus"]
