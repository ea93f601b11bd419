import numpy as np
import pytest
from pytest import approx

from seqbp import SeqbpError, TooLargeError
from seqbp.graphs import BayesianNetwork, FactorGraph
from tests.graphs.random_graphs import pairwise


def weather(kind=FactorGraph):
    graph = kind()
    graph.add_variable("rain", ["yes", "no"])
    graph.add_variable("grass", ["dry", "damp", "soaked"])
    return graph


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda g: g.exact({"rian": "yes"}), "did you mean 'rain'"),
        (lambda g: g.loopy({"grass": "soked"}), "'grass'.*did you mean 'soaked'"),
        (lambda g: g.exact().marginal(["rain"]), "unknown variable"),
        (lambda g: g.exact(["rain"]), "must be a dict"),
        (lambda g: g.exact(soft_evidence={"rain": [1, 2, 3]}), "soft evidence on 'rain' must have shape"),
        (lambda g: g.add_factor(["rain", "grass"], np.ones((3, 2))), r"shape \(2, 3\).*not \(3, 2\)"),
        (lambda g: g.add_factor(["rain"], [-1, 2]), r"factor on \['rain'\] has -1"),
        (lambda g: g.add_factor(["rain"], [1, np.nan]), r"factor on \['rain'\] has nan"),
        (lambda g: g.add_factor(["rain"], [1, np.inf], log=True), "has inf"),
        (lambda g: g.add_factor(["rain"], ["a", "b"]), "real numbers"),
        (lambda g: g.add_factor(["rain"], np.empty((0, 2))), "must have shape"),
        (lambda g: g.add_factor("rain", [1, 2]), "must be a list"),
        (lambda g: g.add_factor(["rain", "rain"], np.eye(2)), "twice"),
        (lambda g: g.add_factors([(["rain"], table := [1, 2]), (["grass"], table)]), r"'grass'.*shape \(3,\)"),
        (lambda g: g.add_factors([["rain"], [1, 2]]), "list of pairs"),
        (lambda g: g.loopy(damping=10**400), "below 1"),
        (lambda g: g.loopy(damping=np.nan), "below 1"),
        (lambda g: g.add_variable("rain", 2), "already"),
        (lambda g: g.add_variable(["x"], 2), "hashable"),
        (lambda g: g.add_variable("x", "ab"), "must be a list"),
        (lambda g: g.add_variable("x", []), "at least one"),
        (lambda g: g.add_variable("x", ["a", "a"]), "twice"),
        (lambda g: g.add_variable("x", 10**30), "limit"),
        (lambda g: g.log_score({"rain": "yes"}), "'grass' has none"),
        (lambda g: g.exact().factor_marginal(0), "factor"),
        (lambda g: FactorGraph.join([g], lambda key, name: key), "different states"),
        (lambda g: FactorGraph.join(g), "list or a dict"),
    ],
)
def test_a_mistake_is_named_and_leaves_the_graph_whole(mistake, message):
    graph = weather()
    with pytest.raises(SeqbpError, match=message):
        mistake(graph)
    assert graph.exact().log_partition() == approx(np.log(6))


def test_soft_evidence_by_state_name():
    assert weather().exact(soft_evidence={"grass": {"dry": 1, "soaked": 3}}).marginal("grass") == approx(
        [0.25, 0, 0.75]
    )


def test_a_table_is_stored_once_and_later_edits_do_not_reach_it():
    table = np.array([[1.0, 2.0], [3.0, 4.0]])
    graph = pairwise(4, [(0, 1), (1, 2)], table)
    table[0, 0] = 5
    graph.add_factor([2, 3], table)
    table[0, 0] = 7
    first, second, third = (factor.table for factor in graph.factors)
    assert np.shares_memory(first, second)
    assert not first.flags.writeable
    assert (first[0, 0], third[0, 0]) == (1, 5)
    assert graph.log_score(dict.fromkeys(range(4), 0)) == approx(np.log(5))


def test_a_table_that_recurs_among_factors_is_read_once():
    reads = []

    class Watched:
        def __array__(self, dtype=None, copy=None):
            reads.append(self)
            return np.array([1.0, 3.0])

    graph, table = weather(), Watched()
    graph.add_factor(["rain"], table)
    once = len(reads)
    assert graph.add_factors([(["rain"], table)] * 3) == range(1, 4)
    assert len(reads) == 2 * once
    graph.add_factors((["rain"], [weight, 1]) for weight in (2, 3, 4))
    assert graph.exact().marginal("rain") == approx([24 / 105, 81 / 105])


def test_a_copy_is_independent():
    graph = weather()
    twin = graph.copy()
    twin.add_variable("sun", 2)
    twin.add_factor(["rain"], [1, 0])
    assert (len(graph.variables), len(graph.factors)) == (2, 0)


def test_joined_graphs_are_renamed_and_share_equal_tables():
    parts = [pairwise(2, [(0, 1)], [[1, 2], [3, 4]]) for _ in range(2)]
    joined = FactorGraph.join(parts)
    assert joined.variables == ((0, 0), (0, 1), (1, 0), (1, 1))
    assert np.shares_memory(*(factor.table for factor in joined.factors))
    assert joined.exact().log_partition() == approx(np.log(100))
    joined.add_factor([(0, 1), (1, 0)], [[0, -np.inf], [-np.inf, 0]], log=True)
    merged = FactorGraph.join({10: parts[0], 11: parts[1]}, rename=lambda key, name: key + name)
    assert merged.exact().marginal(12) == approx(joined.exact().marginal((1, 1)))


def test_too_many_axes_are_refused():
    with pytest.raises(TooLargeError):
        pairwise(70, [], [[1]]).add_factor(range(70), 1)


def test_a_network_checks_its_rows_and_arcs():
    network = weather(BayesianNetwork)
    with pytest.raises(SeqbpError, match=r"'grass' given 'rain' = 'no' sum to 0\.9,"):
        network.add_table("grass", ["rain"], [[0.1, 0.2, 0.7], [0.8, 0.1, 0]])
    network.add_table("grass", ["rain"], [[0.1, 0.2, 0.7], [0.8, 0.2, 0]])
    with pytest.raises(SeqbpError, match="already"):
        network.add_table("grass", [], [1, 0, 0])
    with pytest.raises(SeqbpError, match="'rain' has no probability table"):
        network.to_factor_graph()
    network.add_table("rain", ["grass"], np.full((3, 2), 0.5))
    with pytest.raises(SeqbpError, match="cycle"):
        network.to_factor_graph()


def test_a_generator_of_factors_may_fill_the_same_table_again():
    def factors(table):
        for table[0] in 2.0, 3.0:
            yield ["rain"], table

    graph = weather()
    numbers = graph.add_factors(factors(np.ones(2)))
    assert [graph.factors[number].table[0] for number in numbers] == [2, 3]


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("shared", [False, True])
def test_a_stack_is_its_factors_one_by_one(log, shared):
    rng, names = np.random.default_rng(0), [("x", at) for at in range(7)]
    scopes = [[names[at] for at in rng.permutation(7)[:3]] for _ in range(9)]
    tables = np.where(rng.random((9, 2, 2, 2)) < 0.05, 0.0, rng.random((9, 2, 2, 2)))
    tables = np.ma.log(tables).filled(-np.inf) if log else tables
    bulk, single = FactorGraph(), FactorGraph()
    bulk.add_variables(names, ["a", "b"])
    for name in names:
        single.add_variable(name, ["a", "b"])
    single.add_factors([(scope, tables[0 if shared else at]) for at, scope in enumerate(scopes)], log)
    assert bulk.add_factor_stack(scopes, tables[0] if shared else tables, log) == range(9)
    tables[:] = 1  # the graph has its own copy
    assert bulk.exact().log_partition() == single.exact().log_partition()
    assert all(
        a.variables == b.variables and np.array_equal(a.table, b.table) for a, b in zip(bulk.factors, single.factors)
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda g: g.add_variables([7, 2], 2), "already a variable 2"),
        (lambda g: g.add_variables([7, 7], 2), "already a variable 7"),
        (lambda g: g.add_variables([7, []], 2), "hashable"),
        (lambda g: g.add_factor_stack([[0, 1], [1, 9]], np.ones((2, 2))), "unknown variable 9"),
        (lambda g: g.add_factor_stack(np.array([[0, 1], [1, 1]]), np.ones((2, 2))), "listed twice"),
        (lambda g: g.add_factor_stack([[0, 1], [2]], np.ones((2, 2))), "same number of variables"),
        (lambda g: g.add_factor_stack([[0], ["big"]], [1, 1]), "differ in shape"),
        (lambda g: g.add_factor_stack([[0], [1]], np.ones((3, 2))), r"shape \(2, 2\), or \(2,\)"),
        (lambda g: g.add_factor_stack([[0], [1]], [[1, 1], [1, -1]]), r"the factor on \[1\] has -1.0 at \[1\]"),
    ],
)
def test_a_bad_stack_changes_nothing(change, cause):
    graph = FactorGraph()
    graph.add_variables(np.arange(3), 2)
    graph.add_variable("big", 3)
    with pytest.raises(SeqbpError, match=cause):
        change(graph)
    assert (graph.variables, graph.factors, graph.add_factor_stack([], [])) == ((0, 1, 2, "big"), (), range(0))
