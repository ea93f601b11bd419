"""The textbook burglar-and-earthquake network, task by task, with enumeration beside message passing."""

import itertools
import math

import numpy as np

from seqbp.graphs import BayesianNetwork, FactorGraph

Assignment = dict[str, str]
STATES = "yes", "no"
# variable: its parents, and P(variable = yes) for each of their joint states
NETWORK: dict[str, tuple[list[str], dict[tuple[str, ...], float]]] = {
    "burglar": ([], {(): 0.001}),
    "earthquake": ([], {(): 0.002}),
    "alarm": (
        ["burglar", "earthquake"],
        {("yes", "yes"): 0.95, ("yes", "no"): 0.94, ("no", "yes"): 0.29, ("no", "no"): 0.001},
    ),
    "john": (["alarm"], {("yes",): 0.90, ("no",): 0.05}),
    "mary": (["alarm"], {("yes",): 0.70, ("no",): 0.01}),
}
CALLS = {"john": "yes", "mary": "yes"}


def build_graph() -> FactorGraph:
    network = BayesianNetwork()
    for name, (parents, chances) in NETWORK.items():
        network.add_variable(name, STATES)
        rows = [[chances[given], 1 - chances[given]] for given in itertools.product(STATES, repeat=len(parents))]
        network.add_table(name, parents, np.reshape(rows, [2] * (len(parents) + 1)))
    return network.to_factor_graph()


def joint_probability(world: Assignment) -> float:
    """The product of each variable's probability given its parents. It does not use seqbp."""
    chances = {name: rows[tuple(map(world.__getitem__, parents))] for name, (parents, rows) in NETWORK.items()}
    return math.prod(chance if world[name] == "yes" else 1 - chance for name, chance in chances.items())


def worlds(known: Assignment) -> list[Assignment]:
    """All the full assignments that agree with `known`."""
    everything = (dict(zip(NETWORK, states)) for states in itertools.product(STATES, repeat=len(NETWORK)))
    return [world for world in everything if known.items() <= world.items()]


def enumerated(query: Assignment, given: Assignment) -> float:
    return sum(map(joint_probability, worlds(query | given))) / sum(map(joint_probability, worlds(given)))


def spell(assignment: Assignment) -> str:
    return ", ".join(f"{name}={state}" for name, state in assignment.items())


def compare(graph: FactorGraph, query: Assignment, given: Assignment) -> None:
    question = f"P({spell(query)}{' | ' + spell(given) if given else ''})"
    print(f"  {question:56}{enumerated(query, given):>13.6g}{graph.exact(given).probability(query):>17.6g}")


def main() -> None:
    graph = build_graph()
    print(f"{'':58}{'enumeration':>13}{'message passing':>17}")
    print("1. The marginal of one variable")
    compare(graph, {"alarm": "yes"}, {})
    print("2. The probability of a partial assignment")
    compare(graph, CALLS, {})
    print("3. The conditional of one variable")
    for given in {"john": "yes"}, {"mary": "yes"}, CALLS:
        compare(graph, {"burglar": "yes"}, given)
    print("4. The conditional of a set of variables")
    for burglar, earthquake in itertools.product(STATES, repeat=2):
        compare(graph, {"burglar": burglar, "earthquake": earthquake}, CALLS)
    print(f"5. The most probable completion of {spell(CALLS)}")
    print(f"  enumeration:     {spell(max(worlds(CALLS), key=joint_probability))}")
    print(f"  message passing: {spell(graph.exact(CALLS).best())}")

    print("\nThe factors: " + "; ".join(f"f{at} on {', '.join(f.variables)}" for at, f in enumerate(graph.factors)))
    for title, maximise in ("Sum-product", False), ("Max-sum", True):
        print(f"\n{title} messages given {spell(CALLS)}, as [yes, no]")
        for message in graph.messages(CALLS, root="burglar", maximise=maximise):
            choices = [spell(choice or {}) for choice in message.argmax or ()]
            print(f"  {message.case:16}{message}" + (f"  at [{'; '.join(choices)}]" if any(choices) else ""))


if __name__ == "__main__":
    main()
