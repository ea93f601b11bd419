"""Questions to a network that are asked and answered in text, as on the command line."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from seqbp.errors import SeqbpError, unknown_name
from seqbp.graphs.approximate.beliefs import Beliefs
from seqbp.graphs.exact.posterior import GraphPosterior
from seqbp.graphs.graph import FactorGraph
from seqbp.graphs.variables import Name


def find_variables(graph: FactorGraph, texts: Iterable[str]) -> list[Name]:
    names = _by_text(graph.variables)
    return [_find("variable", text, names) for text in texts]


def parse_evidence(graph: FactorGraph, items: Iterable[str], known: dict[Name, Name]) -> dict[Name, Name]:
    """Add VARIABLE=STATE items to the `known` evidence. Either side may itself hold "=", as in >=7.5."""
    names, evidence = _by_text(graph.variables), dict(known)
    for item in items:
        cuts = [at for at, letter in enumerate(item) if letter == "="]
        if not cuts:
            raise SeqbpError(f"evidence must be written VARIABLE=STATE, not {item!r}")
        cut = next((at for at in cuts if item[:at].strip() in names), cuts[0])
        variable = _find("variable", item[:cut], names)
        state = _find(f"state of {variable!r}:", item[cut + 1 :], _by_text(graph.states(variable)))
        if evidence.setdefault(variable, state) != state:
            raise SeqbpError(f"{variable!r} is observed as both {evidence[variable]!r} and {state!r}")
    return evidence


def summarise(
    graph: FactorGraph, result: GraphPosterior | Beliefs, variables: Sequence[Name], with_best: bool
) -> dict[str, Any]:
    """The answers as plain data, ready for JSON."""
    summary: dict[str, Any] = {"method": "exact"}
    if isinstance(result, Beliefs):
        summary = {"method": result.method, "converged": result.converged, "iterations": result.iterations}
    summary["marginals"] = {name: dict(zip(graph.states(name), result.marginal(name).tolist())) for name in variables}
    if not isinstance(result, Beliefs) or result.has_log_partition:
        summary["log_partition"] = result.log_partition()
    if with_best:
        summary["best"] = result.best()
        summary["best_log_score"] = graph.log_score(summary["best"])
    return summary


def summary_lines(summary: dict[str, Any]) -> Iterator[str]:
    width = max((len(str(name)) for name in summary["marginals"]), default=0)
    for name, marginal in summary["marginals"].items():
        yield f"{name!s:{width}}  " + "  ".join(f"{state}={share:.6g}" for state, share in marginal.items())
    if "log_partition" in summary:
        yield f"ln Z ({summary['method']}): {round(summary['log_partition'], 12) + 0.0:.10g}"
    if "best" in summary:
        states = " ".join(f"{name}={state}" for name, state in summary["best"].items())
        yield f"best (ln score {summary['best_log_score']:.10g}): {states}"
    if "converged" in summary:
        outcome = "converged" if summary["converged"] else "did not converge"
        yield f"{summary['method']} {outcome} after {summary['iterations']} iterations"


def _by_text(names: Iterable[Name]) -> dict[str, Name]:
    return {str(name): name for name in names}


def _find(what: str, text: str, names: dict[str, Name]) -> Name:
    for spelling in text, text.strip():
        if spelling in names:
            return names[spelling]
    raise unknown_name(what, text, names)
