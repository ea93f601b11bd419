import gzip
import json
import re

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx

from seqbp import SeqbpError, TooLargeError
from seqbp.cli import main
from seqbp.cli.infer import infer
from seqbp.graphs import BayesianNetwork, read_evidence, read_graph, write_evidence, write_graph
from tests.graphs.random_graphs import Case, pairwise

BIF = """network "tea time" { property note "a; b"; }
variable kettle { type discrete [ 2 ] { on, off }; }  // a comment
variable heat { type discrete [ 3 ] { <40, 40/80, >=80 }; }
variable "the tea" { type discrete[2] { "None" "good enough" }; }
probability ( kettle ) { table 0.25, 0.75; }
/* the child
   changes slowest */
probability ( heat | kettle ) { table 0.1 0.9 0.2 0.1 7e-1 0; }
probability ( "the tea" | heat, kettle ) {
  (>=80, off) 0.5, 0.5;
  (>=80, on) 0.125, 0.875;
  default 1, 0;
}
"""
UAI = "MARKOV\n3\n2 3 1\n3\n2 0 1\n0\n2 2 0\n\n6\n1 2 3\n4 5 6e0\n\n1\n2.5\n\n2\n0 1\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name=None):
        path = tmp_path / (name or ("g.uai" if text.startswith(("MARKOV", "BAYES")) else "g.bif"))
        path.write_bytes(text.encode())
        return path

    return save


def contents(graph):
    factors = [(factor.variables, factor.table.tolist()) for factor in graph.factors]
    return [(name, graph.states(name)) for name in graph.variables], factors


def test_bif_rows_are_read_by_label(saved):
    graph = read_graph(saved(BIF))
    assert graph.states("the tea") == ("None", "good enough")
    assert graph.exact().marginal("heat") == approx([0.7, 0.125, 0.175])
    assert graph.exact().probability({"the tea": "good enough"}) == approx(0.175 * 0.875)


def test_uai_changes_the_last_variable_fastest(saved):
    p = read_graph(saved(UAI)).exact()
    assert p.marginal(1) == approx(np.array([4, 5, 6]) / 15)
    assert p.log_partition() == approx(np.log(37.5))


@pytest.mark.parametrize(("text", "suffix"), [(BIF, ".bif"), (UAI, ".uai")], ids=["bif", "uai"])
def test_files_read_the_same_however_they_were_saved(saved, tmp_path, text, suffix):
    graph = read_graph(saved(text))
    windows = saved("\ufeff" + text.rstrip().replace("\n", "\r\n"), "G" + suffix.upper())
    plain, packed = tmp_path / f"out{suffix}", tmp_path / f"out{suffix}.gz"
    write_graph(graph, plain)
    write_graph(graph, packed)
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()
    assert all(contents(read_graph(path)) == contents(graph) for path in (windows, plain, packed))


@pytest.mark.parametrize("seed", range(0, 40, 4))
def test_any_graph_survives_uai(tmp_path, seed):
    graph = Case(seed).graph
    write_graph(graph, tmp_path / "g.uai")
    for ours, read in zip(graph.factors, read_graph(tmp_path / "g.uai").factors, strict=True):
        assert (ours.variables, ours.weights().tolist()) == (read.variables, read.table.tolist())


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    graph, network = pairwise(2, [(0, 1)], np.ones((2, 2))), BayesianNetwork()
    with pytest.raises(SeqbpError, match="only Bayesian networks"):
        write_graph(graph, tmp_path / "g.bif")
    graph.add_factor([0], [0, -900], log=True)
    with pytest.raises(SeqbpError, match="float64"):
        write_graph(graph, tmp_path / "g.uai")
    network.add_variable('a"b', 1)
    network.add_table('a"b', [], [1])
    with pytest.raises(SeqbpError, match="quotation mark"):
        write_graph(network, tmp_path / "g.bif")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (BIF, "0.25,", "0.35,", "line 5: .*sum to 1.1"),
        (BIF, "0.25,", "-0.25,", "line 5: .*not negative"),
        (BIF, " 7e-1 0;", " 7e-1;", "line 8: 'heat' needs 6"),
        (BIF, "(>=80, off)", "(>=80, of)", "line 10: .*did you mean 'off'"),
        (BIF, "(>=80, off)", "(>=80, on)", "line 11: .*twice"),
        (BIF, "default 1, 0;", "", r"line 13: .*no row \(<40, on\)"),
        (BIF, "default 1, 0;", "property function max;", "line 12: noisy-max"),
        (BIF, "heat | kettle", "heat | ketle", "line 8: .*did you mean 'kettle'"),
        (BIF, "[ 3 ]", "[ 4 ]", "line 3: .*declares 4"),
        (BIF, "( kettle ) { table", "( kettle | heat ) { default", "line [58]: .*cycle"),
        (BIF, "probability ( kettle ) { table 0.25, 0.75; }", "", "line 2: 'kettle' has no"),
        (BIF, "slowest */", "", "line 6"),
        (UAI, "2 2 0", "2 3 0", "line 7: .*below 3"),
        (UAI, "\n6\n", "\n5\n", "line 9: .*needs 6"),
        (UAI, "2.5", "nan", "line 14"),
        (UAI, "2.5", "1e-400", "line 14: .*too small"),
        (UAI, "2\n0 1\n", "2\n0\n", "line 17: the file ends"),
        (UAI, "2\n0 1\n", "2\n0 1 1\n", "line 17: expected the end"),
    ],
    ids=lambda value: value[:12],
)
def test_a_malformed_file_gives_the_line(saved, text, old, new, message):
    with pytest.raises(SeqbpError, match=message):
        read_graph(saved(text.replace(old, new)))


def test_an_enormous_table_is_refused_before_it_is_allocated(saved):
    names = [f"v{at}" for at in range(50)]
    variables = "".join(f"variable {name} {{ type discrete [2] {{a b}}; }}\n" for name in names)
    bif = f"{variables}probability ({' '.join(names)}) {{ default 1 0; }}"
    for text in bif, "MARKOV 2 1000000 1000000 1 2 0 1", "MARKOV 1 99999999999 0":
        with pytest.raises(TooLargeError, match="line"):
            read_graph(saved(text))


def test_unreadable_files(tmp_path, saved):
    (tmp_path / "latin.bif").write_bytes(b"variable caf\xe9")
    for path in tmp_path / "none.bif", tmp_path / "latin.bif", saved(BIF, "g.txt"), saved("", "e.bif"), None:
        with pytest.raises(SeqbpError):
            read_graph(path)


def test_evidence_files(saved, tmp_path):
    for text, expected in (
        ("2 0 1 1 2", {0: 1, 1: 2}),
        ("1\n2 0 1 1 2", {0: 1, 1: 2}),
        ("1 1 0", {1: 0}),
        ("1\n0", {}),
    ):
        assert read_evidence(saved(text, "e.evid")) == expected
    graph = read_graph(saved(BIF))
    write_evidence({"heat": ">=80"}, tmp_path / "e.evid", graph)
    assert read_evidence(tmp_path / "e.evid", graph) == {"heat": ">=80"}
    for text in "", "2 0 1", "1 0 5", "1 7 0", "2 0 0 0 1", "2\n1 0 0\n1 0 1":
        with pytest.raises(SeqbpError, match="line"):
            read_evidence(saved(text, "e.evid"), graph)


@pytest.mark.parametrize(("text", "name"), [(BIF, "g.bif"), (UAI, "g.uai")], ids=["bif", "uai"])
def test_a_mutated_file_gives_a_result_or_a_one_line_error(saved, text, name):
    random, pieces = np.random.default_rng(0), re.findall(r"\w+|\W", text)
    extras = [*pieces, *[""] * 40, "-1", "1e999", "1e308", "nan", "9" * 5000, "²", "\0", "table", "default", "0"]
    for _ in range(1200):
        mutant = pieces[: random.integers(len(pieces)) + 1] if random.random() < 0.1 else pieces.copy()
        for at in random.integers(len(mutant), size=random.integers(1, 4)):
            mutant[at] = extras[random.integers(len(extras))]
        try:
            marginals = read_graph(saved("".join(mutant), name)).exact().marginals()
        except SeqbpError as error:
            assert "\n" not in str(error)
        else:
            assert all(marginal.sum() == approx(1) for marginal in marginals.values())


def run(*args):
    return CliRunner().invoke(infer, list(map(str, args)), catch_exceptions=False).stdout


def test_infer_prints_marginals_as_text_or_json(saved):
    answer = json.loads(run(saved(BIF), "-e", "heat=>=80", "--json", "--best"))
    assert answer["marginals"]["kettle"] == {"on": approx(1), "off": 0}
    assert answer["log_partition"] == approx(np.log(0.175))
    assert answer["best"]["the tea"] == "good enough"
    assert run(saved(BIF), "-q", "kettle") == "kettle  on=0.25  off=0.75\nln Z (exact): 0\n"
    answer = json.loads(run(saved(UAI), "-e", "0=1", "--evidence-file", saved("1 1 2", "e.evid"), "--json"))
    assert answer["log_partition"] == approx(np.log(15))
    for method in "loopy", "mean-field", "gibbs":
        assert "converge" in run(saved(UAI), "--method", method)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-e", "kettle"], "VARIABLE=STATE"),
        (["-e", "ketle=on"], "did you mean 'kettle'"),
        (["-e", "kettle=of"], "did you mean 'off'"),
        (["-e", "kettle=on", "-e", "kettle=off"], "both"),
        (["-e", "kettle=off", "-e", "heat=>=80"], "impossible"),
        (["--max-bytes", "10"], "limit"),
    ],
)
def test_infer_names_a_mistake(saved, args, message):
    with pytest.raises(SeqbpError, match=message):
        run(saved(BIF), *args)


def test_infer_refuses_a_limit_that_it_would_ignore(saved, capsys):
    assert main(["infer", str(saved(BIF)), "--max-bytes", "10", "--method", "loopy"]) == 2
    assert "--method exact only" in capsys.readouterr().err


def test_uai_comments_are_skipped(saved):
    commented = "c\nc 2 sources\n" + UAI.replace("\n\n6", " # a scope\nc the tables\n6")
    assert contents(read_graph(saved(commented, "c.uai"))) == contents(read_graph(saved(UAI)))


def test_uai_is_written_with_the_last_variable_fastest(tmp_path):
    write_graph(pairwise(2, [(0, 1)], np.array([[1, 2], [3, 4]])), tmp_path / "g.uai")
    assert (tmp_path / "g.uai").read_text() == "MARKOV\n2\n2 2\n1\n2 0 1\n\n4\n1.0 2.0 3.0 4.0\n"


def test_a_property_without_its_semicolon_swallows_nothing(tmp_path):
    (tmp_path / "a.bif").write_text(
        "network n { property by me }\n"
        "variable a {\n property box = {1, 2}\n type discrete [2] {y, n}; }\n"
        "variable b { property at =\n (1, 2);\n property a remark }\n default of sorts;\n type discrete [2] {y, n}; }\n"
        "probability (a) {\n property note x\n table 0.2, 0.8; }\n"
        "probability (b | a) {\n property note x\n (y) 0.9, 0.1;\n default 0.25, 0.75; }\n"
    )
    assert read_graph(tmp_path / "a.bif").exact().marginal("b")[0] == approx(0.2 * 0.9 + 0.8 * 0.25)


@pytest.mark.parametrize("text", ["0 1\n2 2", "1 0\n2 2"])
def test_evidence_without_its_count_is_not_taken_for_none(text, tmp_path):
    (tmp_path / "a.evid").write_text(text)
    with pytest.raises(SeqbpError, match="is the count missing"):
        read_evidence(tmp_path / "a.evid")


def test_evidence_is_named_by_a_network_as_by_its_graph(tmp_path):
    network = BayesianNetwork()
    network.add_variable("rain", ["yes", "no"])
    network.add_table("rain", [], [0.5, 0.5])
    write_evidence({"rain": "no"}, tmp_path / "a.evid", network)
    assert read_evidence(tmp_path / "a.evid") == {0: 1}
    assert read_evidence(tmp_path / "a.evid", network) == {"rain": "no"}


@pytest.mark.parametrize("sizes", [[60_000_000], [600_000] * 100])
def test_a_short_file_cannot_ask_for_millions_of_states(sizes, tmp_path):
    (tmp_path / "wide.uai").write_text(f"MARKOV {len(sizes)} {' '.join(map(str, sizes))} 0")
    with pytest.raises(TooLargeError, match="states are in no table"):
        read_graph(tmp_path / "wide.uai")
