"""The textbook HMM: a tagger made from probability tables."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count
from seqbp.engine import Posterior
from seqbp.errors import SeqbpError
from seqbp.models.hmm.textbook import TableHmm, from_tables
from seqbp.tagging.constraints import Rules
from seqbp.tagging.tagger import Tagger

if TYPE_CHECKING:
    from seqbp.graphs import BayesianNetwork


class HmmTables(NamedTuple):
    start: Array  # (K,)
    transitions: Array  # (K, K), [previous, next]
    emissions: Array  # (K, V)
    end: Array | None  # (K,)


class TableTagger(Tagger):
    """A `Tagger` that also shows its tables, and gives the likelihood of words. `seqbp.hmm` makes one."""

    model: TableHmm

    @property
    def words(self) -> tuple[str, ...]:
        """The order of the V axis."""
        return self.model.words

    @property
    def tables(self) -> HmmTables:
        """The probabilities, in the order of `tags` and `words`."""
        steps = self.model.steps[0].copy()
        end = steps[:-1, -1] if self.model.has_end else None
        return HmmTables(steps[-1, :-1], steps[:-1, :-1], self.model.emissions.T.copy(), end)

    def chain(self, words: Any) -> "Posterior":
        """The array posterior for these words, which also gives the forward and backward messages."""
        return Posterior(self._one(words, None).arrays)

    def log_likelihood(self, words: Any) -> float:
        """ln P(words), summed over all tag sequences."""
        return float(self.chain(words).log_partition()[0])

    def unroll(self, length: int) -> "BayesianNetwork":
        """The Bayesian network of `length` steps, with variables tag0, word0, tag1, word1 and so on."""
        from seqbp.tagging.factor_graph import unroll

        if self.rules.lexicon or self.rules.forbidden:
            raise SeqbpError("a Bayesian network cannot hold a tagger's constraints; use factor_graph(words)")
        return unroll(self.tables, self.tags, self.words, as_count(length, "length", 1))


def hmm(
    start: Any,
    transitions: Any,
    emissions: Any,
    end: Any = None,
    *,
    tags: Sequence[str] | None = None,
    words: Sequence[str] | None = None,
) -> TableTagger:
    """An HMM from probabilities: start[tag], transitions[previous][next], emissions[tag][word], end[tag].

    Give dicts, in which what is left out is 0, labelled pandas objects, or arrays whose axes `tags` and `words` name.
    The numbers are used as they are, so rows need not sum to 1.
    """
    model = from_tables(start, transitions, emissions, end, tags, words)
    return TableTagger(model, Rules(model.tags))
