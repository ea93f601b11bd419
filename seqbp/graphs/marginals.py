"""What exact and approximate results have in common: a marginal for each variable."""

from abc import ABC, abstractmethod

from seqbp._support.arrays import Array
from seqbp.graphs.model import Model
from seqbp.graphs.variables import Name


class Marginals(ABC):
    def marginal(self, variable: Name) -> Array:
        """P(variable | evidence), in the order of its states."""
        model = self._model()
        part = model.slices[model.variables.number(variable)]
        return self._all_marginals()[part].copy()

    def marginals(self) -> dict[Name, Array]:
        """{variable: its marginal}, for every variable. An observed one has all its mass on its state."""
        model, marginals = self._model(), self._all_marginals().copy()
        return dict(zip(model.variables.names, map(marginals.__getitem__, model.slices)))

    @abstractmethod
    def _model(self) -> Model: ...

    @abstractmethod
    def _all_marginals(self) -> Array:
        """All the marginals, one after another."""
