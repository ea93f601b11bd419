"""The tagger that users hold."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array
from seqbp._support.collector import collector_paused
from seqbp._support.files import FilePath
from seqbp._support.parallel import Workers, spread
from seqbp.corpus.sentence import Corpus, Sentence
from seqbp.corpus.tagsets import features_of
from seqbp.errors import SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.models.segmentation.tokenizer import Tokenizer, read_tokenizer, tokenizer_fields
from seqbp.tagging.chunks import Chunk, chunks
from seqbp.tagging.constraints import Allowed, Choice, ConstrainedModel, Pair
from seqbp.tagging.explanation import Explanation, explain
from seqbp.tagging.factors import factors, state_names
from seqbp.tagging.hmm_tables import HmmTables, sample, tables_of
from seqbp.tagging.lattice import Lattice
from seqbp.tagging.posterior import BatchPosterior, TagPosterior
from seqbp.tagging.saving import Saveable
from seqbp.tagging.tokenizers import english_for

if TYPE_CHECKING:
    from seqbp.graphs import FactorGraph
    from seqbp.tagging.nltk_tagger import NltkTagger

Words = Sequence[str] | Sentence  # or an nltk DependencyGraph
Sentences = Iterable[Words]
EachAllowed = Iterable[Allowed] | None
Tagged = list[tuple[str, str]]
AnyCorpus = Corpus | FilePath | Iterable[Any]  # the last is sentences of (word, tag) pairs, or several files
_READING = {"word_column": str, "tagset": str, "source_tagset": str, "traces": bool, "labels": list}


@dataclass(frozen=True, eq=False, repr=False)
class Tagger(Saveable):
    """Tags sentences, and says how sure it is. It is immutable, hashable, picklable and safe across threads.

    Get one from `seqbp.train` or `seqbp.load`. Its methods share these arguments:

    - `words` is a list of strings, a `Sentence` or an nltk `DependencyGraph`, and `sentences` an iterable of those.
    - `allowed` restricts a sentence's tags, as {position: a tag or a set of tags} or as a list with None where
      anything goes. Methods for several sentences take one of those for each.
    - `decode` is "viterbi" for the most probable sequence, or "marginal" for the most right tags in expectation.
    - `workers` is a number of threads, -1 for every core, or a Dask client.

    They raise `SeqbpError` for input that they cannot use, and `ImpossibleError` if constraints leave no tags.

    Attributes:
        column: The name of the tag column that it was trained on, or None.

    >>> tagger = seqbp.load("en")
    >>> tagger.tag(["The", "dog", "is", "happy"])
    [('The', 'DET'), ('dog', 'NOUN'), ('is', 'AUX'), ('happy', 'ADJ')]
    >>> tagger.tag(["The", "dog"], allowed={1: "PROPN"})
    [('The', 'DET'), ('dog', 'PROPN')]
    """

    _source: ConstrainedModel
    column: str | None = None
    _about: Mapping[str, Any] = field(default_factory=dict)
    _reading: Mapping[str, Any] = field(default_factory=dict)
    _tokenizer: Tokenizer | None = None

    @property
    def tags(self) -> tuple[str, ...]:
        """The sorted tags: the order of every K axis."""
        return self._source.model.tags

    @property
    def kind(self) -> str:
        """One of the kinds of `seqbp.train`, or "table" for an HMM from `seqbp.hmm`."""
        return self._source.model.kind

    @property
    def about(self) -> dict[str, Any]:
        """Facts about its training, such as the numbers of sentences and tokens, and any credit."""
        return copy.deepcopy(dict(self._about))

    @property
    def reading(self) -> dict[str, Any]:
        """The options of `read_corpus`, besides `column`, that its corpus was read with. Other files are read alike."""
        return copy.deepcopy(dict(self._reading))

    @cached_property
    def tokenizer(self) -> Tokenizer | None:
        """What cuts raw text for it: its own, or the bundled one if its words are English, or else None."""
        return self._tokenizer or english_for(*self._source.model.vocabulary())

    @property
    def tables(self) -> HmmTables:
        """A first-order HMM's probabilities, which print with their labels. Other kinds have none."""
        return tables_of(self._source.model)

    def generate(self, n: int = 1, length: int | None = None, seed: int | None = 0) -> list[Tagged]:
        """Draw `n` tagged sentences from a first-order HMM.

        Args:
            n: How many.
            length: The words in each. Give it only for an HMM from `seqbp.hmm` that has no `end`.
            seed: The random seed. None gives new sentences each time.
        """
        if self._source.lexicon or self._source.forbidden:
            raise SeqbpError("an HMM with constraints cannot generate sentences; use the one that it was made from")
        return sample(self._source.model, n, length, seed)

    def noting(self, **facts: str) -> Self:
        """The same tagger with these `facts` in its `about`, such as the credit and licence of its corpus."""
        if taken := facts.keys() & {"sentences", "tokens", "raw_tokens", "repaired", "objective", "treebanks"}:
            raise SeqbpError(f"training keeps its own {min(taken)!r} in `about`; give this fact another name")
        return replace(self, _about=self.about | {name: str(fact) for name, fact in facts.items()})

    def tag(self, words: Words, *, allowed: Allowed = None, decode: str = "viterbi") -> Tagged:
        """[(word, tag), ...] for one sentence."""
        return _tagged(decode, self._lattice(words, allowed))

    def tag_sents(
        self, sentences: Sentences, *, allowed: EachAllowed = None, decode: str = "viterbi", workers: Workers = 1
    ) -> list[Tagged]:
        """[(word, tag), ...] for each of the `sentences`. It is several times faster than a loop over `tag`."""
        with collector_paused():
            return list(self.tag_stream(sentences, allowed=allowed, decode=decode, workers=workers))

    def tag_stream(
        self, sentences: Sentences, *, allowed: EachAllowed = None, decode: str = "viterbi", workers: Workers = 1
    ) -> Iterator[Tagged]:
        """As `tag_sents`, lazily and in constant memory. It reads ahead a little, to tag in batches."""
        return chain.from_iterable(map_lattices(partial(_tagged_sents, decode), self, sentences, allowed, workers))

    def marginals(self, words: Words, *, allowed: Allowed = None) -> Array:
        """P(word i has tag k) for one sentence, as (n, K)."""
        return self._lattice(words, allowed).marginals

    def marginals_sents(
        self, sentences: Sentences, *, allowed: EachAllowed = None, workers: Workers = 1
    ) -> list[Array]:
        """The (n, K) marginals of each of the `sentences`."""
        return list(chain.from_iterable(map_lattices(_marginals_sents, self, sentences, allowed, workers)))

    def posterior(
        self,
        words: Words,
        allowed: Allowed = None,
        *,
        lexicon: Mapping[str, Choice] | None = None,
        forbidden: Iterable[Pair] | None = None,
    ) -> TagPosterior:
        """The whole distribution over one sentence's tags. `lexicon` and `forbidden` are as in `constrained`."""
        tagger = self.constrained(lexicon, forbidden) if lexicon is not None or forbidden is not None else self
        return TagPosterior(tagger._lattice(words, allowed))

    def posterior_sents(self, sentences: Sentences, allowed: EachAllowed = None) -> BatchPosterior:
        """The distributions of all the `sentences`, to be asked at once."""
        (chunk,) = chunks(sentences, allowed, whole=True)
        return _on_chunk(BatchPosterior, self, chunk)

    def constrained(self, lexicon: Mapping[str, Choice] | None = None, forbidden: Iterable[Pair] | None = None) -> Self:
        """A tagger that keeps to these constraints, as well as to any that this one has.

        Args:
            lexicon: {word: a tag or a set of tags}. The word, in exactly that form, takes only those.
            forbidden: (previous, next) pairs of tags that are never neighbours, with None for an end of the sentence.
                In a tree a pair is (head, dependent).
        """
        return replace(self, _source=self._source.adding(lexicon, () if forbidden is None else forbidden))

    def tags_with(self, *features: str) -> frozenset[str]:
        """The bundles that have all these `features`, such as "Case=Nom": a set to use in a constraint or a query."""
        bundles = {tag: set(features_of(tag) or ()) for tag in self.tags}
        if unknown := set(features).difference(*bundles.values()):
            raise unknown_name("feature", min(unknown), sorted(set().union(*bundles.values())))
        return frozenset(tag for tag, own in bundles.items() if own.issuperset(features))

    def explain(self, words: Words, position: int, tag: str | None = None, rival: str | None = None) -> Explanation:
        """What favours `tag` over `rival` at a `position` from 0. By default: the best tag, and the next likeliest."""
        return explain(self._lattice(words), position, tag, rival)

    def factor_graph(self, words: Words, *, allowed: Allowed = None) -> "FactorGraph":
        """One sentence's exact distribution as a `FactorGraph`, with variables 0..n-1 and states `tags`.

        Under a pruned CRF, a variable's states are that word's candidates.
        """
        from seqbp.graphs import FactorGraph

        lattice, graph = self._lattice(words, allowed), FactorGraph()
        potentials = lattice.potentials
        states = state_names(potentials, self.tags)
        for position, names in enumerate(states):
            graph.add_variable(position, names, caption=f"tag {position}: {lattice.batch.words[position]}")
        graph.add_factors(list(factors(potentials, list(map(len, states)))), log=True)
        return graph

    def to_nltk(self) -> "NltkTagger":
        """This tagger as an nltk `TaggerI`."""
        from seqbp.tagging.nltk_tagger import NltkTagger

        return NltkTagger(self)

    def _fields(self) -> dict[str, Any]:
        own = {"column": self.column, "reading": self._reading, "about": self._about}
        return self._source.saved() | own | tokenizer_fields(self._tokenizer)

    @staticmethod
    def _read(parts: Parts) -> "Tagger":
        return read_tagger(parts)

    def __repr__(self) -> str:
        return f"<Tagger: {self.kind}, {len(self.tags)} tags{f', column {self.column}' if self.column else ''}>"

    def _lattice(self, words: Words, allowed: Allowed = None) -> Lattice:
        return Lattice(self._source, Batch([words], None), None if allowed is None else [allowed])


def read_tagger(parts: Parts) -> Tagger:
    reading = parts.value("reading", dict) if parts.version >= 3 else {}
    require(all(type(value) is _READING.get(name) for name, value in reading.items()), "its reading is unknown")
    require(set(map(type, reading.get("labels", ()))) <= {str}, "its labels are not names")
    source = ConstrainedModel.load(parts)
    return Tagger(
        source, parts.value("column", str, type(None)), parts.value("about", dict), reading, read_tokenizer(parts)
    )


def unwrap(tagger: Tagger) -> ConstrainedModel:
    """What a tagger has inside, for the rest of the package. Refuses anything but a tagger."""
    if not isinstance(tagger, Tagger):
        raise SeqbpError(f"expected a tagger from seqbp.train or seqbp.load, not a {type(tagger).__name__}")
    return tagger._source


def map_lattices(
    work: Callable[..., Any], tagger: Tagger, sentences: Sentences, allowed: EachAllowed = None, workers: Workers = 1
) -> Iterator[Any]:
    """work(lattice) for each chunk of the sentences, lazily and in order."""
    unwrap(tagger)  # refuses anything else, even if there is no sentence
    return spread(partial(_on_chunk, work), tagger, chunks(sentences, allowed), workers)


def _on_chunk(work: Callable[[Lattice], Any], tagger: Tagger, chunk: Chunk) -> Any:
    return work(Lattice(tagger._source, Batch(chunk.sentences, chunk.first), chunk.allowed))


def _tagged(decode: str, lattice: Lattice) -> Tagged:
    return list(zip(lattice.batch.words, lattice.names(lattice.states(decode))))


def _tagged_sents(decode: str, lattice: Lattice) -> list[Tagged]:
    return lattice.batch.split(_tagged(decode, lattice))


def _marginals_sents(lattice: Lattice) -> list[Array]:
    return lattice.batch.split(lattice.marginals)
