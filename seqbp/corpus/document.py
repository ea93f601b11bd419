"""A text's annotated sentences."""

from seqbp._support.collector import collector_paused
from seqbp.corpus.sentence import Corpus, Sentence, trusted_sentence
from seqbp.corpus.writing import corpus_text


class Document(Corpus):
    """What a `Pipeline` returns: a list of `Sentence`, each with its `columns` and their `confidence`.

    >>> document = seqbp.train_pipeline("corpora/sample.conllu").annotate([["The", "river"]])
    >>> document[0].columns["upos"]
    ['DET', 'NOUN']
    """

    def to_conllu(self) -> str:
        """The document as CoNLL-U. Sentences that were read from CoNLL-U keep all else that they had.

        Raises:
            SeqbpError: CoNLL-U cannot hold a sentence, such as one with a tab in a word.
        """
        with collector_paused():
            return corpus_text(self.holding(map(self._by_columns, filter(None, self))), "conllu")

    def _by_columns(self, sentence: Sentence) -> Sentence:
        """`tags` is only another name for the first column, which a user may have replaced."""
        first = sentence.columns.get(str(self.column), sentence.tags)
        return sentence if first is sentence.tags else trusted_sentence(sentence, tags=first)

    def __repr__(self) -> str:
        return f"<Document: {len(self):,} sentences, {sum(map(len, self)):,} words>"
