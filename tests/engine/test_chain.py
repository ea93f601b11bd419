"""Published answers, hard inputs, batches and bad input for `chain` and `tree`."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import seqbp
from tests import oracle

NO = -np.inf


def umbrella(days):
    scores = np.log([[0.9, 0.2] if day == "T" else [0.1, 0.8] for day in days])
    return seqbp.chain(scores, np.log([[0.7, 0.3], [0.3, 0.7]]), np.log([0.5, 0.5]))


def test_umbrella_textbook_example():
    p = umbrella("TTFTT")
    assert p.marginals()[:, 0] == approx([0.8673, 0.8204, 0.3075, 0.8204, 0.8673], abs=5e-5)
    assert p.log_partition() == approx([-3.3725], abs=5e-5)
    assert p.log_prob(p.best()) + p.log_partition() == approx([-4.4590], abs=5e-5)


def test_best_path_is_not_the_best_of_each_marginal():
    p = umbrella("TFTFT")
    assert p.best().tolist() == [0, 1, 1, 1, 0]
    assert p.marginals()[2, 0] == approx(0.6072, abs=5e-5)


@pytest.mark.parametrize("gap", [20, 800, 5000])
@pytest.mark.parametrize("steps", [1, 100])
@pytest.mark.parametrize("direction", [1, -1])
def test_the_only_feasible_path_starts_far_behind(gap, steps, direction):
    scores = np.array([[0.0, -gap / steps]] * steps + [[NO, 0.0]])[::direction]
    p = seqbp.chain(scores, [[0, NO], [NO, 0]])
    assert p.log_partition() == approx([-gap], abs=1e-9)
    assert p.marginals() == approx(np.tile([0, 1], (steps + 1, 1)), abs=1e-12)
    assert p.best().all()


def test_a_state_that_nothing_reaches_has_finite_zero_counts():
    p = seqbp.chain(np.zeros((4, 3)), [[0, 0, NO]] * 3, start=[0, 0, NO])
    assert p.edge_marginals(summed=True) == approx(np.array([[0.75, 0.75, 0], [0.75, 0.75, 0], [0, 0, 0]]))


def test_a_tie_goes_to_the_lowest_states_and_stays_consistent():
    assert seqbp.chain(np.zeros((4, 2)), [[NO, 0], [0, NO]]).best().tolist() == [0, 1, 0, 1]
    assert seqbp.tree(np.zeros((3, 2)), [2, 2, -1], [[NO, 0], [0, NO]]).best().tolist() == [1, 1, 0]


def test_a_result_does_not_depend_on_batch_mates():
    rng = np.random.default_rng(0)
    lengths = [3, 0, 1, 40, 7, 0]
    parts = [rng.normal(0, 1000 if length == 7 else 3, (length, 11)) for length in lengths]
    tables = rng.normal(size=(11, 11)), rng.normal(size=11), rng.normal(size=11)
    batch, alone = seqbp.chain(np.concatenate(parts), *tables, lengths), [seqbp.chain(part, *tables) for part in parts]
    for query in "marginals", "best", "log_partition", "edge_marginals":
        assert np.array_equal(getattr(batch, query)(), np.concatenate([getattr(p, query)() for p in alone]))
    assert batch.entropy() == approx(np.concatenate([p.entropy() for p in alone]), abs=1e-9)
    for together, p in zip(batch.top_k(3), alone):
        assert [(s.tolist(), q) for s, q in together] == [(s.tolist(), q) for s, q in p.top_k(3)[0]]
    assert batch.log_partition()[1] == 0 and batch.top_k(3)[1][0][1] == 1


def test_interleaved_trees_answer_in_the_order_of_their_roots():
    rng = np.random.default_rng(0)
    scores, table = rng.normal(size=(5, 3)), rng.normal(size=(3, 3))
    p = seqbp.tree(scores, [4, -1, 0, 1, -1], table)
    first, second = oracle.tree(scores[[1, 3]], [-1, 0], [table] * 2), oracle.tree(scores[::2], [2, 0, -1], [table] * 3)
    assert p.log_partition() == approx([first.log_z, second.log_z])
    assert p.entropy() == approx([first.entropy(), second.entropy()])
    assert [second.score(states) for states, _ in p.top_k(4)[1]] == approx(second.ranked_scores()[:4])


def test_a_million_steps_agree_with_hmmlearn():
    from hmmlearn.hmm import CategoricalHMM

    rng = np.random.default_rng(0)
    peer = CategoricalHMM(4, implementation="scaling")
    peer.startprob_, peer.transmat_ = rng.dirichlet(np.ones(4)), rng.dirichlet(np.ones(4), 4)
    peer.emissionprob_, symbols = rng.dirichlet(np.ones(6), 4), rng.integers(6, size=(10**6, 1))
    p = seqbp.chain(np.log(peer.emissionprob_.T)[symbols[:, 0]], np.log(peer.transmat_), np.log(peer.startprob_))
    log_z, marginals = peer.score_samples(symbols)
    assert p.log_partition()[0] == approx(log_z, rel=1e-11)
    assert np.abs(p.marginals() - marginals).max() < 1e-9
    assert (p.log_prob(p.best()) + p.log_partition())[0] == approx(peer.decode(symbols)[0], rel=1e-10)


def test_deep_and_wide_trees():
    rng, count = np.random.default_rng(0), 100_000
    scores, table = rng.normal(size=(count, 3)), rng.normal(size=(3, 3))
    upside_down = seqbp.tree(scores[::-1], [*range(1, count), -1], table)
    assert np.array_equal(upside_down.marginals()[::-1], seqbp.chain(scores, table).marginals())
    from_leaves = np.log(np.exp(table) @ np.exp(scores[1:]).T).sum(axis=1)
    star = seqbp.tree(scores, [-1] + [0] * (count - 1), table)
    assert star.log_partition()[0] == approx(np.logaddexp.reduce(scores[0] + from_leaves), rel=1e-12)


def test_it_keeps_its_own_copy_and_takes_any_array():
    scores = np.arange(12, dtype=np.float32).reshape(3, 4).T[::-1]
    p = seqbp.chain(scores, np.broadcast_to(0, (3, 3)))
    scores[:] = np.nan
    assert p.best().tolist() == [2] * 4


def test_an_impossible_sequence_is_named():
    with pytest.raises(seqbp.ImpossibleError, match="sequence 1 is impossible"):
        seqbp.chain([[0, 0], [0, NO], [NO, 0]], [[0, NO], [0, 0]], lengths=[1, 2]).best()


FLAT = np.zeros((2, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: seqbp.chain([[0, np.nan]], FLAT), r"scores\[0, 1\] is nan"),
        (lambda: seqbp.chain(FLAT, [[0, np.inf], [0, 0]]), r"transitions\[0, 1\] is inf"),
        (lambda: seqbp.chain([0, 0], FLAT), "positions, states"),
        (lambda: seqbp.chain([[0, 0], [0]], FLAT), "rectangular"),
        (lambda: seqbp.chain(FLAT, np.zeros((3, 3))), r"shape \(2, 2\)"),
        (lambda: seqbp.chain(FLAT, FLAT, start=[0]), "start must have shape"),
        (lambda: seqbp.chain(FLAT, FLAT, lengths=[1]), "lengths sum to 1"),
        (lambda: seqbp.chain(FLAT, FLAT, lengths=[3, -1]), r"lengths\[0\] is 3"),
        (lambda: seqbp.chain(FLAT, FLAT, lengths=[1.5, 0.5]), "whole numbers"),
        (lambda: seqbp.tree(FLAT, [-1, 2], FLAT), r"parents\[1\] is 2"),
        (lambda: seqbp.tree(FLAT, [1, 0], FLAT), "cycle"),
        (lambda: seqbp.tree(FLAT, [-1, 1], FLAT), "node 1 is its own ancestor"),
        (lambda: seqbp.tree(FLAT, [-1, 0], [FLAT], [0, 1]), r"edge_types\[1\] is 1"),
        (lambda: seqbp.chain(FLAT, FLAT).log_prob([0, 2]), r"states\[1\] is 2"),
        (lambda: seqbp.chain(FLAT, FLAT).probability({2: 0}), r"node must be in 0..1"),
        (lambda: seqbp.chain(FLAT, FLAT).top_k(0), "k must be at least 1"),
        (lambda: seqbp.chain(FLAT, FLAT).sample(10**12), "limit is 8 GiB"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(seqbp.SeqbpError, match=message):
        call()


def test_pruned_max_sum_equals_the_plain_one():
    rng = np.random.default_rng(0)
    scores, table = rng.integers(-9, 1, (400, 30)).astype(float), rng.integers(-2, 1, (30, 30)).astype(float)
    scores[rng.random(scores.shape) < 0.2] = table[rng.random(table.shape) < 0.3] = NO
    plain = seqbp.chain(scores, table, lengths=[20] * 20)
    pruned = seqbp.Posterior(replace(plain._potentials, transitions=plain._potentials.transitions.for_tagging()))
    assert np.array_equal(pruned._potentials.ranked(5)[0], plain._potentials.ranked(5)[0])
    assert np.array_equal(pruned.backward(maximise=True, log=True), plain.backward(maximise=True, log=True))


@pytest.mark.parametrize("offset", [-1e30, 1e18])
def test_a_huge_offset_on_a_row_changes_no_probability(offset):
    p, plain = (seqbp.chain([[0, 0], [row, row], [0, 1]], FLAT) for row in (offset, 0))
    assert p.probability({2: 1}) == approx(plain.probability({2: 1})) and p.entropy() == approx(plain.entropy())
    assert p.top_k(1)[0][0][1] == approx(plain.top_k(1)[0][0][1]) and p.log_partition() == approx([offset])


@pytest.mark.parametrize("open_states", [2, 3, 30])
def test_wide_tables_whether_or_not_rows_are_skipped(open_states):
    rng, states = np.random.default_rng(open_states), 75
    kept = np.sort([rng.choice(states, open_states, replace=False) for _ in range(3)])
    table, own = rng.normal(3, 2, (states, states)), rng.normal(3, 2, kept.shape)
    scores = np.full((3, states), NO)
    np.put_along_axis(scores, kept, own, axis=1)

    def score(choice):
        path = kept[range(3), choice]
        return own[range(3), choice].sum() + table[path[:-1], path[1:]].sum()

    truth, p = oracle.Enumeration([open_states] * 3, score), seqbp.chain(scores, table)
    assert p.log_partition() == approx([truth.log_z])
    assert np.take_along_axis(p.marginals(), kept, axis=1) == approx(np.array(truth.marginals()))
    assert p.edge_marginals()[2][np.ix_(kept[1], kept[2])] == approx(truth.joint(1, 2))
    assert p.best().tolist() == kept[range(3), truth.assignments[truth.scores.argmax()]].tolist()
