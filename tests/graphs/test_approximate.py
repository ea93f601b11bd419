import itertools

import numpy as np
import pytest
from pytest import approx

from seqbp import ImpossibleError, SeqbpError
from tests.graphs.random_graphs import Case, grid, pairwise

WEAK = np.array([[1.3, 1.0], [0.9, 1.4]])


@pytest.mark.parametrize("seed", range(120))
def test_loopy_is_exact_on_trees(seed):
    case = Case(seed, cycles=False)
    if not case.oracle.possible:
        with pytest.raises(ImpossibleError):
            case.graph.loopy(case.evidence, case.soft)
        return
    settings = [{}, {"schedule": "flooding", "tolerance": 0.0}, {"damping": 0.3, "tolerance": 1e-13}]
    for options in settings if seed % 4 < 2 else settings[:2]:
        beliefs = case.graph.loopy(case.evidence, case.soft, **options)
        assert beliefs.converged
        case.assert_marginals(beliefs)
        assert beliefs.log_partition() == approx(case.oracle.log_z, abs=1e-9)
        if "damping" not in options:
            case.assert_best(beliefs)
    scores = case.oracle.scores.reshape(case.sizes)
    for variable, ours in case.graph.loopy(case.evidence, case.soft, maximise=True).marginals().items():
        best = np.exp(np.moveaxis(scores, variable, 0).reshape(len(ours), -1).max(axis=1) - scores.max())
        assert ours == approx(best / best.sum(), abs=1e-10)


@pytest.mark.parametrize("seed", range(80))
def test_with_cycles_the_bound_holds_and_nothing_impossible_is_returned(seed):
    case = Case(seed)
    graph, given = case.graph, (case.evidence, case.soft)
    for method in graph.loopy, graph.mean_field, graph.gibbs:
        if not case.oracle.possible:
            with pytest.raises(SeqbpError):
                method(*given).best()
            continue
        beliefs = method(*given)
        assert case.score(beliefs.best()) > -np.inf
        assert all(marginal.sum() == approx(1) for marginal in beliefs.marginals().values())
        if method == graph.mean_field:
            assert -np.inf < beliefs.log_partition() <= case.oracle.log_z + 1e-9


def test_the_methods_are_close_on_a_weakly_coupled_grid():
    graph = grid(4, WEAK)
    exact = graph.exact({0: 0})
    results = graph.loopy({0: 0}), graph.loopy({0: 0}, schedule="flooding", damping=0.5)
    for beliefs in (*results, graph.mean_field({0: 0}), graph.gibbs({0: 0})):
        assert beliefs.converged
        assert graph.log_score(beliefs.best()) > graph.log_score(exact.best()) - 1
        for variable, marginal in exact.marginals().items():
            assert beliefs.marginal(variable) == approx(marginal, abs=0.03)
    assert results[0].log_partition() == approx(exact.log_partition(), abs=0.02)
    assert results[0].marginal(9) == approx(results[1].marginal(9), abs=1e-6)


def test_mean_field_is_exact_for_independent_variables():
    graph = pairwise(2, [(0, 1)], np.outer([1, 3], [2, 8]))
    assert graph.mean_field().log_partition() == approx(np.log(40))
    assert graph.mean_field().marginal(1) == approx([0.2, 0.8])


def test_oscillation_is_reported_and_damping_cures_it():
    graph = pairwise(4, itertools.combinations(range(4), 2), np.array([[1.0, 9.0], [9.0, 1.0]]))
    graph.add_factor([0], [1, 1.2])
    beliefs = graph.loopy(schedule="flooding", max_iterations=50)
    assert (beliefs.converged, beliefs.iterations) == (False, 50)
    assert "did not converge" in repr(beliefs)
    assert graph.loopy(schedule="flooding", damping=0.7, max_iterations=5000).converged


def test_diverging_messages_are_not_taken_for_impossibility():
    graph = pairwise(2, [(0, 1)] * 40, np.eye(2))
    graph.add_factor([0], [1, 2])
    graph.add_factor([1], [2, 1])
    beliefs = graph.loopy(schedule="flooding", max_iterations=500)
    assert beliefs.marginal(0).sum() == approx(1)


def test_gibbs_is_seeded():
    graph = grid(3, WEAK)
    first, again, other = (graph.gibbs(sweeps=50, seed=seed).marginal(0).tolist() for seed in (1, 1, 2))
    assert first == again != other
    with pytest.raises(SeqbpError, match="no estimate"):
        graph.gibbs().log_partition()


def test_loopy_solves_a_large_grid():
    assert grid(300, WEAK).loopy(tolerance=1e-3).converged


@pytest.mark.parametrize(
    "options", [{"damping": 1}, {"damping": "a"}, {"schedule": "flood"}, {"max_iterations": 0}, {"tolerance": np.nan}]
)
def test_bad_settings_are_named(options):
    with pytest.raises(SeqbpError, match=next(iter(options))):
        grid(2, WEAK).loopy(**options)


@pytest.mark.parametrize("options", [{}, {"damping": 0.5}, {"maximise": True}])
@pytest.mark.parametrize("leak", [0.0, 1e-60])
def test_flooding_waits_for_entries_that_are_tiny_but_decide(options, leak):
    graph = pairwise(9, itertools.pairwise(range(9)), np.array([[1, leak], [leak, 1]]))
    for variable in range(9):
        graph.add_factor([variable], [1, 1e-10] if variable < 4 else [1e-8, 1])
    beliefs = graph.loopy(schedule="flooding", **options)
    assert beliefs.converged
    assert np.array([*beliefs.marginals().values()]) == approx(0.5, abs=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_flooding_is_exact_on_trees_of_tiny_weights(seed):
    rng, graph = np.random.default_rng(seed), pairwise(12, [], WEAK)
    for child in range(1, 12):
        graph.add_factor([int(rng.integers(max(child - 2, 0), child)), child], 1e-10 ** rng.integers(3, size=(2, 2)))
    beliefs = graph.loopy(schedule="flooding")
    assert beliefs.converged
    for variable, marginal in graph.exact().marginals().items():
        assert beliefs.marginal(variable) == approx(marginal, abs=1e-7)


@pytest.mark.parametrize("table", [np.eye(2), np.eye(2) + 1e-12, 1 - np.eye(2)])
def test_a_trapped_gibbs_walk_has_not_converged(table):
    graph = pairwise(6, itertools.pairwise(range(6)), table)
    graph.add_factor([0], [1, 2])
    assert not graph.gibbs().converged
    assert graph.gibbs({0: 1}).converged or table.all()


@pytest.mark.parametrize("method", ["loopy", "mean_field", "gibbs"])
def test_a_contradiction_round_a_cycle_is_found(method):
    with pytest.raises(ImpossibleError):
        getattr(pairwise(3, [(0, 1), (1, 2), (2, 0)], 1 - np.eye(2)), method)()


def test_loopy_has_not_converged_where_nothing_may_be_possible():
    assert not pairwise(36, itertools.combinations(range(36), 2), 1 - np.eye(2)).loopy().converged


def test_loopy_converges_where_the_modes_clash_but_something_is_possible():
    graph = pairwise(4, [(0, 1), (1, 2), (2, 3), (3, 0)], 1 - np.eye(2))
    beliefs = graph.loopy()
    assert graph.log_score({variable: int(p.argmax()) for variable, p in beliefs.marginals().items()}) == -np.inf
    assert beliefs.converged
