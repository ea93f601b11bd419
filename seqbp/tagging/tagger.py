"""The tagger that users hold."""

import copy
import hashlib
import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.files import MODEL, FilePath, atomic_write, check_output
from seqbp._support.parallel import Workers, spread
from seqbp.engine.edges.dense import Tables
from seqbp.engine.edges.transitions import Transitions
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.structure import ROOT
from seqbp.models.archive import write_archive
from seqbp.models.model import Model
from seqbp.tagging.batch_posterior import BatchPosterior
from seqbp.tagging.chunks import Chunk, chunks
from seqbp.tagging.constraints import Allowed, Rules
from seqbp.tagging.model_format import model_parts
from seqbp.tagging.posterior import TagPosterior
from seqbp.tagging.spans import SpanEvents

if TYPE_CHECKING:
    from seqbp.graphs import FactorGraph
    from seqbp.tagging.explanation import Explanation

Tagged = list[tuple[str, str]]


@dataclass(frozen=True, eq=False, repr=False)
class Tagger:
    """Tags sentences, and says how sure it is. It is immutable, hashable, picklable and safe across threads.

    Get one from `seqbp.train` or `seqbp.load`. Wherever a method takes `words`, it takes a list of
    strings, a `Sentence` or an nltk `DependencyGraph`. `allowed` restricts a sentence's tags, as
    {position: a tag or a set of tags} or as a list with None where anything goes; methods for several
    sentences take one of those for each. `workers` is a number of threads or a Dask client.
    """

    model: Model
    rules: Rules
    column: str | None = None  # of the corpus that it was trained on
    _about: Mapping[str, Any] = field(default_factory=dict)
    _reading: Mapping[str, Any] = field(default_factory=dict)

    @property
    def tags(self) -> tuple[str, ...]:
        """The sorted tags: the order of every K axis."""
        return self.model.tags

    @property
    def kind(self) -> str:
        return self.model.kind

    @property
    def about(self) -> dict[str, Any]:
        """Facts about its training, such as the numbers of sentences and tokens, and any credit."""
        return copy.deepcopy(dict(self._about))

    @property
    def reading(self) -> dict[str, Any]:
        """The options of `read_corpus`, besides `column`, that its corpus was read with. Other files are read alike."""
        return dict(self._reading)

    def noting(self, **facts: str) -> Self:
        """The same tagger with more in its `about`, such as the credit and licence of its corpus."""
        if taken := facts.keys() & {"sentences", "tokens", "repaired", "objective"}:
            raise SeqbpError(f"training keeps its own {min(taken)!r} in `about`; give this fact another name")
        return replace(self, _about=self.about | {name: str(fact) for name, fact in facts.items()})

    def tag(self, words: Any, *, allowed: Allowed = None, decode: str = "viterbi") -> Tagged:
        """[(word, tag), ...]. `decode="marginal"` aims at the most right tags, not the likeliest sequence."""
        one = self._one(words, allowed)
        return list(zip(one.batch.words, self.names(one.states(decode, exact=False))))

    def tag_sents(
        self,
        sentences: Iterable[Any],
        *,
        allowed: Iterable[Allowed] | None = None,
        decode: str = "viterbi",
        workers: Workers = 1,
    ) -> list[Tagged]:
        return list(self.tag_stream(sentences, allowed=allowed, decode=decode, workers=workers))

    def tag_stream(
        self,
        sentences: Iterable[Any],
        *,
        allowed: Iterable[Allowed] | None = None,
        decode: str = "viterbi",
        workers: Workers = 1,
    ) -> Iterator[Tagged]:
        """As `tag_sents`, lazily and in constant memory. It reads ahead a little, to tag in batches."""
        return chain.from_iterable(spread(partial(_tag, decode), self, chunks(sentences, allowed), workers))

    def marginals(self, words: Any, *, allowed: Allowed = None) -> Array:
        """P(word i has tag k), as (n, K)."""
        return self._one(words, allowed).token_marginals

    def marginals_sents(
        self, sentences: Iterable[Any], *, allowed: Iterable[Allowed] | None = None, workers: Workers = 1
    ) -> list[Array]:
        return list(chain.from_iterable(spread(_marginals, self, chunks(sentences, allowed), workers)))

    def posterior(
        self,
        words: Any,
        allowed: Allowed = None,
        *,
        lexicon: Mapping[str, Any] | None = None,
        forbidden: Iterable[Any] | None = None,
    ) -> TagPosterior:
        """The whole distribution over the sentence's tags. The last two arguments are as in `constrained`."""
        tagger = self.constrained(lexicon, forbidden) if lexicon is not None or forbidden is not None else self
        return TagPosterior(tagger._one(words, allowed))

    def posterior_sents(self, sentences: Iterable[Any], allowed: Iterable[Allowed] | None = None) -> BatchPosterior:
        """The distributions of several sentences, to be asked all at once."""
        (chunk,) = chunks(sentences, allowed, whole=True)
        return self.posterior_of(chunk)

    def constrained(self, lexicon: Mapping[str, Any] | None = None, forbidden: Iterable[Any] | None = None) -> Self:
        """A tagger that gives each word of `lexicon` only its tags, and never takes a `forbidden` step.

        A step is (previous, next), with None for an end of the sentence; in a tree it is (head, dependent).
        """
        rules = self.rules.adding(lexicon, () if forbidden is None else forbidden)
        if self.model.structure.is_tree and any(None in pair for pair in rules.forbidden):
            raise SeqbpError("a tree has no ends, so a forbidden pair is two tags: (head, dependent)")
        return replace(self, rules=rules)

    def explain(self, words: Any, position: int, tag: str | None = None, rival: str | None = None) -> "Explanation":
        """What favours `tag` over `rival` at a position. By default: the best tag, and the next likeliest."""
        from seqbp.tagging.explanation import explain

        return explain(self._one(words, None), position, tag, rival)

    def factor_graph(self, words: Any, *, allowed: Allowed = None) -> "FactorGraph":
        """The sentence's exact distribution as a `FactorGraph`, with variables 0..n-1 and states `tags`."""
        from seqbp.tagging.factor_graph import factor_graph

        return factor_graph(self._one(words, allowed).arrays, self.tags)

    def to_nltk(self) -> Any:
        """This tagger as an nltk `TaggerI`."""
        from seqbp.tagging.nltk_tagger import NltkTagger

        return NltkTagger(self)

    def save(self, path: FilePath) -> None:
        """Write one file, which replaces an old model only when it is whole, and never replaces anything else."""
        check_output(path, MODEL)
        with atomic_write(path) as file:
            file.write(self.to_bytes())

    def to_bytes(self, compress: bool = True) -> bytes:
        """The contents of a model file."""
        header, arrays = model_parts(self.model)
        header |= {"column": self.column, "reading": self._reading, "about": self._about}
        header |= {"only_tags": dict(self.rules.lexicon), "forbidden": self.rules.forbidden}
        file = io.BytesIO()
        write_archive(file, header, arrays, compress)
        return file.getvalue()

    def __reduce__(self) -> tuple[Any, ...]:
        from seqbp.tagging.loading import from_bytes

        return from_bytes, (self.to_bytes(compress=False),)

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(self.to_bytes(compress=False)).digest()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Tagger) and self._digest == other._digest)

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<Tagger: {self.kind}, {len(self.tags)} tags{f', column {self.column}' if self.column else ''}>"

    # The rest serves the posteriors.

    def _one(self, words: Any, allowed: Allowed) -> BatchPosterior:
        return BatchPosterior(self, Batch([words], None), None if allowed is None else [allowed])

    def posterior_of(self, chunk: Chunk) -> BatchPosterior:
        return BatchPosterior(self, Batch(chunk.sentences, chunk.first), chunk.allowed)

    @cached_property
    def _names(self) -> Array:
        return np.array(self.tags, object)

    def names(self, states: Array) -> list[Any]:
        """Tag numbers as tags."""
        return self._names[states].tolist()

    @property
    def allowed_steps(self) -> Array:
        """The mask of the steps that are not forbidden, as `Transitions.forbidding` takes it."""
        steps = self.rules.steps
        if self.model.structure.is_tree:  # the edge between two roots joins no head and dependent
            steps = np.repeat(steps[None], len(self.model.structure.type_names), axis=0)
            steps[ROOT] = True
        return steps

    @cached_property
    def transitions(self) -> Transitions:
        return self.model.transitions.forbidding(self.allowed_steps)

    @cached_property
    def hard_steps(self) -> Tables | None:
        """Scores of 0 for the steps that can be taken and -inf for the others; None if all can."""
        steps = self.transitions.support()
        return steps if steps.tables.any() or steps.start.any() or steps.end.any() else None

    @cached_property
    def span_events(self) -> SpanEvents:
        if self.model.scheme is None:
            raise SeqbpError("this tagger's tags do not mark spans, as B-PER, I-PER and O would")
        return SpanEvents(self.model.scheme, self.tags)


def _tag(decode: str, tagger: Tagger, chunk: Chunk) -> list[Tagged]:
    posterior = tagger.posterior_of(chunk)
    names = tagger.names(posterior.states(decode, exact=False))
    return posterior.batch.split(list(zip(posterior.batch.words, names)))


def _marginals(tagger: Tagger, chunk: Chunk) -> list[Array]:
    posterior = tagger.posterior_of(chunk)
    return posterior.batch.split(posterior.token_marginals)
