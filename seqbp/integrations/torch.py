"""A CRF layer for PyTorch, with pytorch-crf's interface and checkpoints, on seqbp's engine."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from seqbp._support.arrays import Array, bounds_of
from seqbp._support.checks import MAX_SCORE, as_count, as_scores
from seqbp._support.extras import needs_extra
from seqbp.corpus.spans import Scheme
from seqbp.engine.edges.transitions import Tables, allowed_pairs
from seqbp.engine.forest import chain_forest
from seqbp.engine.likelihood import Likelihood
from seqbp.engine.posterior import Posterior
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError, SeqbpError, unknown_name
from seqbp.integrations.padded import Padding
from seqbp.models.labels import well_formed_pairs
from seqbp.tagging.spans import LikelySpan, SpanEvents

with needs_extra("torch"):
    import torch
    from torch import Tensor

UNLABELLED = -100  # as the `ignore_index` of PyTorch's losses
REDUCTIONS = ("none", "sum", "mean", "token_mean")
_INITIAL_RANGE = 0.1
Pair = tuple[int | None, int | None]


class CRF(torch.nn.Module):
    """A linear-chain CRF (Lafferty, McCallum and Pereira, 2001) as a layer. It works on the CPU in float64.

    In each method, `emissions` are the scores of each tag at each position, `mask` says which positions are tokens,
    and `allowed`, a boolean tensor shaped like the emissions, says which tags each may take.

    Args:
        num_tags: The size of the emissions' last axis.
        batch_first: Whether the emissions are (batch, length, num_tags), rather than (length, batch, num_tags).
        forbidden: (previous, next) pairs of tags that are never neighbours, with None for an end of the sequence.

    Raises:
        SeqbpError: `num_tags` is below 1, or a forbidden pair is not two tags.

    >>> import torch
    >>> crf, emissions = CRF(2, batch_first=True), torch.tensor([[[5.0, 0.0], [0.0, 5.0]]])
    >>> (-crf(emissions, torch.tensor([[0, 1]]))).backward()
    >>> crf.decode(emissions)
    [[0, 1]]
    """

    def __init__(self, num_tags: int, batch_first: bool = False, *, forbidden: Iterable[Pair] = ()) -> None:
        super().__init__()
        self.num_tags, self.batch_first = as_count(num_tags, "num_tags", 1), batch_first
        self.start_transitions = _parameter(num_tags)
        self.end_transitions = _parameter(num_tags)
        self.transitions = _parameter(num_tags, num_tags)
        self.reset_parameters()
        self._pairs = allowed_pairs(forbidden, self.num_tags)
        self._spans: SpanEvents | None = None

    @classmethod
    def for_spans(cls, tags: Sequence[str], scheme: str = "bio", batch_first: bool = False) -> Self:
        """A layer whose `tags`, named in order, always form well-formed spans of this `scheme`. It has `entities`."""
        is_list = isinstance(tags, Sequence) and all(isinstance(tag, str) for tag in tags) and not isinstance(tags, str)
        if not is_list or not any(map((chosen := Scheme.for_tags(tags, scheme)).label_of, tags)):
            raise SeqbpError(f"tags must be a list of names that mark spans, such as O, B-PER and I-PER, not {tags!r}")
        chosen.complete(tags)  # refuses a tag that this scheme could never give
        layer = cls(len(tags), batch_first)
        layer._pairs, layer._spans = well_formed_pairs(chosen, tags), SpanEvents(chosen, tags)
        return layer

    def reset_parameters(self) -> None:
        """Draw every transition score afresh, between -0.1 and 0.1."""
        for parameter in self.parameters():
            _initialised(parameter)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        """The constraints go in the metadata, so that the keys are the same as pytorch-crf's."""
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if not self._pairs.all() and hasattr(destination, "_metadata"):
            destination._metadata[prefix[:-1]]["allowed_pairs"] = self._pairs.tolist()

    def _load_from_state_dict(self, state_dict: Any, prefix: str, metadata: Any, *rest: Any, **options: Any) -> None:
        super()._load_from_state_dict(state_dict, prefix, metadata, *rest, **options)
        if len(pairs := np.array(metadata.get("allowed_pairs", ()), bool)) == self.num_tags + 1:
            self._pairs = self._pairs & pairs

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}"

    def forward(
        self,
        emissions: Tensor,
        tags: Tensor,
        mask: Tensor | None = None,
        reduction: str = "sum",
        *,
        allowed: Tensor | None = None,
    ) -> Tensor:
        """The log-likelihood of `tags`; the loss is its negative.

        A tag of -100 is unknown, and is summed over. `tags` may also be a boolean tensor of candidates,
        shaped like the emissions. `reduction` is "sum", "mean", "token_mean", or "none" for one value a sequence.
        Tags that a constraint rules out raise `ImpossibleError`.
        """
        if reduction not in REDUCTIONS:
            raise unknown_name("reduction", reduction, REDUCTIONS)
        inputs = emissions, self.transitions, self.start_transitions, self.end_transitions
        try:
            padding, posterior = self._read(emissions, mask, allowed)
            with_gradient = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)
            likelihood = Likelihood(posterior, self._labels(tags, padding), with_gradient)
        except (_NotFiniteError, ImpossibleError) as error:
            if not _overflowed(emissions, error):
                raise
            lost = sum((tensor.sum() for tensor in inputs[1:]), emissions.sum()) * torch.nan
            return lost.expand(emissions.shape[0 if self.batch_first else 1]) if reduction == "none" else lost
        divisors = {"sum": 1, "mean": len(padding.lengths) or 1, "token_mean": len(padding.cells) or 1}
        return _LogLikelihood.apply(likelihood, padding, divisors.get(reduction), *inputs)

    def decode(
        self, emissions: Tensor, mask: Tensor | None = None, *, allowed: Tensor | None = None
    ) -> list[list[int]]:
        """The most probable tags of each sequence's tokens."""
        return _best_paths(self._read(emissions, mask, allowed)[1])

    def marginals(self, emissions: Tensor, mask: Tensor | None = None, *, allowed: Tensor | None = None) -> Tensor:
        """P(tag), shaped like the emissions and zero where the mask is off. It carries no gradient."""
        padding, posterior = self._read(emissions, mask, allowed)
        return torch.from_numpy(padding.unpack(posterior.marginals())).to(emissions.device, emissions.dtype)

    def posterior(self, emissions: Tensor, mask: Tensor | None = None, *, allowed: Tensor | None = None) -> Posterior:
        """The tokens' distribution, as from `seqbp.chain`: for n-best lists, samples and entropy."""
        return Posterior(self._read(emissions, mask, allowed)[1])

    def entities(
        self, emissions: Tensor, mask: Tensor | None = None, *, allowed: Tensor | None = None
    ) -> list[list[LikelySpan]]:
        """The spans of each decoded sequence, with the probability of exactly those boundaries and that label."""
        if self._spans is None:
            raise SeqbpError("entities needs the tags' names; make the layer with CRF.for_spans")
        events, posterior = self._spans, self._read(emissions, mask, allowed)[1]
        found = [events.scheme.read([events.tags[tag] for tag in path]) for path in _best_paths(posterior)]
        return events.scored(posterior, found)

    def _read(self, emissions: Tensor, mask: Tensor | None, allowed: Tensor | None) -> tuple[Padding, Potentials]:
        if torch.jit.is_tracing():
            raise SeqbpError("a trace would freeze the CRF layer's answer; trace only the network that comes before it")
        padded = _array(emissions, "emissions")
        if padded.ndim != 3 or padded.dtype.kind != "f":
            raise SeqbpError(f"emissions must be floats on 3 axes, not {emissions.dtype} of shape {padded.shape}")
        padding = Padding(padded.shape[:2], None if mask is None else _array(mask, "mask"), self.batch_first)
        scores = padding.pack(padded, "emissions", self.num_tags).astype(np.float64, copy=False)
        if not scores.max(initial=0.0) <= MAX_SCORE:
            token, tag = np.argwhere(~(scores <= MAX_SCORE))[0].tolist()
            place = [*padding.locate(token), tag]
            raise _NotFiniteError(f"emissions{place} is {scores[token, tag]}; a score is a finite number or -inf")
        if allowed is not None:
            scores[~self._tag_mask(_array(allowed, "allowed"), "allowed", padding)] = -np.inf
        return padding, Potentials(scores, chain_forest(bounds_of(padding.lengths)), self._tables())

    def _tables(self) -> Tables:
        def scores(name: str, *shape: int) -> Array:
            return as_scores(_array(getattr(self, name), name), name, shape)

        size = self.num_tags
        start, end = scores("start_transitions", size), scores("end_transitions", size)
        tables = Tables(scores("transitions", size, size)[None], start, end)
        return tables if self._pairs.all() else tables.forbidding(self._pairs)

    def _tag_mask(self, padded: Array, name: str, padding: Padding) -> Array:
        if padded.dtype != bool:
            raise SeqbpError(f"{name} of shape {padded.shape} must be a boolean tensor, not {padded.dtype}")
        return padding.pack(padded, name, self.num_tags)

    def _labels(self, tags: Tensor, padding: Padding) -> Array:
        """A tag for each token if all are known, or else a (token, tag) mask."""
        padded = _array(tags, "tags")
        if padded.ndim == 3:
            return self._tag_mask(padded, "tags", padding)
        if padded.dtype.kind not in "iu":
            raise SeqbpError(f"tags must be integers, not {tags.dtype}")
        path = padding.pack(padded, "tags").astype(np.int64, copy=False)
        if path.min(initial=0) >= 0 and path.max(initial=0) < self.num_tags:
            return path
        candidates = (path[:, None] == np.arange(self.num_tags)) | (path == UNLABELLED)[:, None]
        if not (valid := candidates.any(axis=1)).all():
            token = int(valid.argmin())
            wanted = f"0..{self.num_tags - 1}, or {UNLABELLED} if it is unknown"
            raise SeqbpError(f"tags{padding.locate(token)} is {path[token]}; a tag is in {wanted}")
        return candidates


class _LogLikelihood(torch.autograd.Function):
    """One node of the graph for the whole layer, reduction included. A `divisor` of None leaves it unreduced."""

    @staticmethod
    def forward(ctx: Any, likelihood: Likelihood, padding: Padding, divisor: int | None, *inputs: Tensor) -> Tensor:
        ctx.work = likelihood, padding, divisor, [(tensor.device, tensor.dtype) for tensor in inputs]
        values = likelihood.values if divisor is None else likelihood.values.sum() / divisor
        return torch.tensor(
            values, device=inputs[0].device, dtype=torch.promote_types(inputs[0].dtype, inputs[1].dtype)
        )

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise SeqbpError("the CRF layer has no second derivative, so create_graph=True cannot pass through it")
        likelihood, padding, divisor, kinds = ctx.work
        weights = np.full(len(padding.lengths), _array(upstream, "the gradient"), np.float64) / (divisor or 1)
        with np.errstate(invalid="ignore", over="ignore"):  # a scaled loss may overflow, and its step is then skipped
            scores, *tables = likelihood.gradient(weights)
        gradients = [padding.unpack(scores), *tables]
        return None, None, None, *(torch.from_numpy(array).to(*kind) for array, kind in zip(gradients, kinds))


class _NotFiniteError(SeqbpError):
    """An emission is NaN or +inf."""


def _overflowed(emissions: Tensor, error: SeqbpError) -> bool:
    """Whether to answer with NaN, as PyTorch's losses do, so that a `GradScaler` skips the step."""
    if isinstance(error, ImpossibleError):
        return emissions.dtype is torch.float16 and bool(emissions.isneginf().any())
    return emissions.dtype is torch.float16 or emissions.grad_fn is not None


class _Unset(torch.nn.Parameter):
    """A parameter on the meta device. Loaders make a missing one with `empty_like`, and initialise only their own."""

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = torch.nn.Parameter.__torch_function__(function, types, args, kwargs or {})
        return _initialised(result) if function is torch.empty_like else result


def _parameter(*shape: int) -> torch.nn.Parameter:
    values = torch.empty(shape)
    return (_Unset if values.is_meta else torch.nn.Parameter)(values)


def _initialised(tensor: Tensor) -> Tensor:
    tensor.detach().uniform_(-_INITIAL_RANGE, _INITIAL_RANGE)  # Hugging Face switches `torch.nn.init` off in loading
    return tensor


def _array(tensor: Tensor, name: str) -> Array:
    if not isinstance(tensor, Tensor):
        raise SeqbpError(f"{name} must be a tensor, not a {type(tensor).__name__}")
    return (tensor.float() if tensor.dtype is torch.bfloat16 else tensor).numpy(force=True)  # NumPy has no bfloat16


def _best_paths(posterior: Potentials) -> list[list[int]]:
    tags = posterior.best().tolist()
    return [tags[start:stop] for start, stop in pairwise(posterior.forest.bounds.tolist())]
