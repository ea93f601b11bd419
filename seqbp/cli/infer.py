"""`seqbp infer`: the marginals of a network in a BIF or UAI file."""

import json

import click

from seqbp._support.printing import printable
from seqbp.cli import common


@click.command(cls=common.Command)
@click.argument("network")
@click.option("-e", "--evidence", multiple=True, metavar="VARIABLE=STATE", help="An observation. Repeat for more.")
@click.option("--evidence-file", metavar="FILE", help="Observations in the UAI evidence format.")
@click.option("-q", "--query", multiple=True, metavar="VARIABLE", help="Show only this marginal. Repeat for more.")
@click.option("--best", is_flag=True, help="Also give the most probable completion.")
@click.option(
    "--method", type=click.Choice(["exact", "loopy", "mean-field", "gibbs"]), default="exact", show_default=True
)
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

    from seqbp.graphs import queries, read_evidence, read_graph

    graph = read_graph(network)
    observed = queries.parse_evidence(graph, evidence, read_evidence(evidence_file, graph) if evidence_file else {})
    variables = queries.find_variables(graph, query) or graph.variables
    limit = {} if max_bytes is None else {"max_bytes": max_bytes}
    result = getattr(graph, method.replace("-", "_"))(observed, **limit)
    summary = {"evidence": observed, **queries.summarise(graph, result, variables, best)}
    click.echo(json.dumps(summary) if as_json else "\n".join(map(printable, queries.summary_lines(summary))))
