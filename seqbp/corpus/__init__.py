"""Sentences in and out."""

from seqbp.corpus.formats import CORPUS_FORMATS, INPUT_FORMATS
from seqbp.corpus.objects import as_sentence
from seqbp.corpus.reading import as_corpus, read_corpus
from seqbp.corpus.sentence import Corpus, Multiword, Sentence, Source
from seqbp.corpus.streaming import Record, Writer, open_input
from seqbp.corpus.writing import OUTPUT_FORMATS, write_corpus

__all__ = [
    "CORPUS_FORMATS",
    "INPUT_FORMATS",
    "OUTPUT_FORMATS",
    "Corpus",
    "Multiword",
    "Record",
    "Sentence",
    "Source",
    "Writer",
    "as_corpus",
    "as_sentence",
    "open_input",
    "read_corpus",
    "write_corpus",
]
