"""The textbook HMM (Rabiner, 1989): a tagger made from probability tables."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from seqbp._support.checks import as_count
from seqbp.engine import Posterior
from seqbp.errors import SeqbpError
from seqbp.models.hmm.textbook import TableHmm, from_tables
from seqbp.tagging.constraints import ConstrainedModel
from seqbp.tagging.tagger import Tagger, Words

if TYPE_CHECKING:
    from seqbp.graphs import BayesianNetwork


class TableTagger(Tagger):
    """A `Tagger` that also gives the likelihood of words. `seqbp.hmm` makes one."""

    @property
    def words(self) -> tuple[str, ...]:
        """The words that it can emit, in the order of the emissions' columns."""
        return cast(TableHmm, self._source.model).words

    def chain(self, words: Words) -> Posterior:
        """The array posterior for these `words`, which also gives the forward and backward messages."""
        return Posterior(self._lattice(words).potentials)

    def log_likelihood(self, words: Words) -> float:
        """ln P(words), summed over all tag sequences."""
        return float(self.chain(words).log_partition()[0])

    def unroll(self, length: int) -> "BayesianNetwork":
        """The Bayesian network of a sequence of this `length`, with variables tag0, word0, tag1, word1 and so on.

        With stop probabilities, each position also has a variable stop0, stop1, ... that is "no" or "yes".
        """
        from seqbp.graphs import BayesianNetwork

        if self._source.lexicon or self._source.forbidden:
            raise SeqbpError("a Bayesian network cannot hold a tagger's constraints; use factor_graph(words)")
        network, (start, transitions, emissions, end) = BayesianNetwork(), self.tables
        if end is not None:  # the next tag is drawn given that the sequence goes on
            going, uniform = 1 - end[:, None], np.full_like(transitions, 1 / len(start))
            transitions = np.divide(transitions, going, out=uniform, where=going > 0)
        for at in range(as_count(length, "length", 1)):
            network.add_variable(f"tag{at}", self.tags)
            network.add_table(f"tag{at}", [f"tag{at - 1}"] if at else [], transitions if at else start)
            network.add_variable(f"word{at}", self.words)
            network.add_table(f"word{at}", [f"tag{at}"], emissions)
            if end is not None:
                network.add_variable(f"stop{at}", ["no", "yes"])
                network.add_table(f"stop{at}", [f"tag{at}"], np.stack([1 - end, end], axis=1))
        return network


def hmm(
    start: Mapping[str, float] | ArrayLike,
    transitions: Mapping[str, Any] | ArrayLike,
    emissions: Mapping[str, Any] | ArrayLike,
    end: Mapping[str, float] | ArrayLike | None = None,
    *,
    tags: Sequence[str] | None = None,
    words: Sequence[str] | None = None,
) -> TableTagger:
    """Make an HMM from probabilities. They are used as they are, so a row may leave out some words or tags.

    Each table is a dict, in which what is left out is 0, a labelled pandas object, or an array.

    Args:
        start: start[tag], the probability that a sequence starts with that tag.
        transitions: transitions[previous][next].
        emissions: emissions[tag][word].
        end: end[tag], the probability that a sequence stops after that tag. By default its length is given.
        tags: The names of an array's tags, in its order.
        words: The names of an array's words, in its order.

    Returns:
        A tagger that also has `words`, `log_likelihood`, `chain` and `unroll`.

    Raises:
        SeqbpError: A number is not from 0 to 1, or the tables' shapes or names do not agree.

    >>> transitions, emissions = [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]
    >>> weather = seqbp.hmm([0.5, 0.5], transitions, emissions, tags=["rain", "sun"], words=["umbrella", "none"])
    >>> weather.tag(["umbrella", "none"])
    [('umbrella', 'rain'), ('none', 'sun')]
    """
    return TableTagger(ConstrainedModel(from_tables(start, transitions, emissions, end, tags, words)))
