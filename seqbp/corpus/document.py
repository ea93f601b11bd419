"""A text's annotated sentences."""

from typing import Any

from seqbp._support.collector import collector_paused
from seqbp._support.printing import printable
from seqbp.corpus.formats.conllu_writing import misc_cells, with_items, with_offsets
from seqbp.corpus.sentence import Corpus, Entity, Sentence, trusted_sentence
from seqbp.corpus.treebank import COLUMNS
from seqbp.corpus.writing import corpus_text


class Document(Corpus):
    """What a `Pipeline` returns: a list of `Sentence`, each with its `columns` and their `confidence`.

    Attributes:
        id: From `Pipeline.pipe`, its text's key, index or place. Otherwise it is None.

    >>> document = seqbp.train_pipeline("corpora/sample.conllu").annotate([["The", "river"]])
    >>> document[0].columns["upos"]
    ['DET', 'NOUN']
    """

    id: Any = None

    @property
    def entities(self) -> list[Entity]:
        """Those of all its sentences, if the pipeline has a tagger of spans."""
        return [entity for sentence in self for entity in sentence.entities]

    def to_conllu(self, offsets: bool = False) -> str:
        """The document as CoNLL-U. Sentences that were read from CoNLL-U keep all else that they had.

        MISC has any column that CoNLL-U has no place for.

        Args:
            offsets: Whether MISC also has each token's offsets, as `TokenRange=4:12`.

        Raises:
            SeqbpError: CoNLL-U cannot hold a sentence, such as one with a tab in a word.
        """
        with collector_paused():
            sentences = self.holding(self._as_written(with_offsets(each) if offsets else each) for each in self if each)
            if sentences and self.id is not None:
                sentences[0] = opening_document(sentences[0], self.id)
            return corpus_text(sentences, "conllu")

    def _as_written(self, sentence: Sentence) -> Sentence:
        """`tags` is only another name for the first column, which a user may have replaced."""
        for name in (name for name in sentence.confidence or () if name not in COLUMNS):
            misc = with_items(misc_cells(sentence), name, sentence.columns[name], sentence)
            sentence = trusted_sentence(sentence, columns={**sentence.columns, "misc": misc})
        first = sentence.columns.get(str(self.column), sentence.tags) if self.column in (*COLUMNS, None) else None
        return sentence if first is sentence.tags else trusted_sentence(sentence, tags=first)

    def __repr__(self) -> str:
        return f"<Document: {len(self):,} sentences, {sum(map(len, self)):,} words>"


def opening_document(sentence: Sentence, document: Any) -> Sentence:
    """With the comment that names its document in CoNLL-U."""
    return trusted_sentence(sentence, comments=[f"# newdoc id = {printable(document)}", *sentence.comments])
