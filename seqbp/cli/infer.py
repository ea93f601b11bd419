"""`seqbp infer`: the marginals of a network in a BIF or UAI file."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import click

import seqbp
from seqbp._support.printing import printable
from seqbp.cli import common
from seqbp.errors import SeqbpError, unknown_name

_METHODS = "exact", "loopy", "mean-field", "gibbs"


@click.command(cls=common.Command)
@click.argument("network")
@click.option("-e", "--evidence", multiple=True, metavar="VARIABLE=STATE", help="An observation. Repeat for more.")
@click.option("--evidence-file", metavar="FILE", help="Observations in the UAI evidence format.")
@click.option("-q", "--query", multiple=True, metavar="VARIABLE", help="Show only this marginal. Repeat for more.")
@click.option("--best", is_flag=True, help="Also give the most probable completion.")
@click.option("--method", type=click.Choice(_METHODS), default="exact", show_default=True)
@click.option("--max-bytes", type=int, metavar="N", help="The memory limit of exact inference.  [default: 4 GiB]")
@click.option("--json", "as_json", is_flag=True, help="Write one JSON object.")
def infer(
    network: str,
    evidence: tuple[str, ...],
    evidence_file: str | None,
    query: tuple[str, ...],
    best: bool,
    method: str,
    max_bytes: int | None,
    as_json: bool,
) -> None:
    """Marginals and ln P(evidence) for a NETWORK in a .bif or .uai file."""
    if max_bytes is not None and method != "exact":
        raise click.UsageError("--max-bytes applies to --method exact only")
    graph = seqbp.read_graph(network)
    names, observed = _by_text(graph.variables), seqbp.read_evidence(evidence_file, graph) if evidence_file else {}
    for variable, state in (_observation(graph, names, item) for item in evidence):
        if observed.setdefault(variable, state) != state:
            raise SeqbpError(f"{variable!r} is observed as both {observed[variable]!r} and {state!r}")
    variables = [_find("variable", text, names) for text in query] or graph.variables
    limit = {} if max_bytes is None else {"max_bytes": max_bytes}
    result = getattr(graph, method.replace("-", "_"))(observed, **limit)

    answers: dict[str, Any] = {"evidence": observed, "method": method}
    if method != "exact":
        answers.update(method=result.method, converged=result.converged, iterations=result.iterations)
    answers["marginals"] = {name: dict(zip(graph.states(name), result.marginal(name).tolist())) for name in variables}
    if method == "exact" or result.has_log_partition:
        answers["log_partition"] = result.log_partition()
    if best:
        answers["best"] = result.best()
        answers["best_log_score"] = graph.log_score(answers["best"])
    click.echo(json.dumps(answers) if as_json else "\n".join(map(printable, _lines(answers))))


def _observation(graph: "seqbp.FactorGraph", names: dict[str, Any], item: str) -> tuple[Any, Any]:
    """The variable and the state of VARIABLE=STATE. Either side may itself hold "=", as in >=7.5."""
    cuts = [at for at, letter in enumerate(item) if letter == "="]
    if not cuts:
        raise SeqbpError(f"evidence must be written VARIABLE=STATE, not {item!r}")
    cut = next((at for at in cuts if item[:at].strip() in names), cuts[0])
    variable = _find("variable", item[:cut], names)
    return variable, _find(f"state of {variable!r}:", item[cut + 1 :], _by_text(graph.states(variable)))


def _lines(answers: dict[str, Any]) -> Iterator[str]:
    width = max((len(str(name)) for name in answers["marginals"]), default=0)
    for name, marginal in answers["marginals"].items():
        yield f"{name!s:{width}}  " + "  ".join(f"{state}={share:.6g}" for state, share in marginal.items())
    if "log_partition" in answers:
        yield f"ln Z ({answers['method']}): {round(answers['log_partition'], 12) + 0.0:.10g}"
    if "best" in answers:
        states = " ".join(f"{name}={state}" for name, state in answers["best"].items())
        yield f"best (ln score {answers['best_log_score']:.10g}): {states}"
    if "converged" in answers:
        outcome = "converged" if answers["converged"] else "did not converge"
        yield f"{answers['method']} {outcome} after {answers['iterations']} iterations"


def _by_text(names: Iterable[Any]) -> dict[str, Any]:
    return {str(name): name for name in names}


def _find(what: str, text: str, names: dict[str, Any]) -> Any:
    for spelling in text, text.strip():
        if spelling in names:
            return names[spelling]
    raise unknown_name(what, text, names)
