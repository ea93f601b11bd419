"""Published networks against their reference answers."""

import json

import numpy as np
import pytest
from pytest import approx

from seqbp import ImpossibleError, SeqbpError, TooLargeError
from seqbp.graphs import read_evidence, read_graph, write_graph

SMALL = ["alarm", "andes", "asia", "cancer", "child", "earthquake", "hepar2", "insurance", "pigs", "sachs"]
LARGE = ["barley", "diabetes", "link", "munin1", "munin2", "pathfinder", "water"]
UAI = ["Alchemy_11", "CSP_12", "DBN_11", "Grids_11", "Grids_12", "ObjectDetection_74", "Pedigree_12"]
UAI += ["Promedus_13", "Promedus_24", "Promedus_30", "Segmentation_11", "linkage_16"]


@pytest.mark.parametrize("name", SMALL + LARGE)
def test_bif_answers(data, name):
    graph = read_graph(data / "networks" / "bif" / f"{name}.bif")
    for case in json.loads((data / "networks" / "bif" / f"{name}.answers.json").read_text())["cases"]:
        p = graph.exact(case["evidence"])
        assert max(np.abs(p.marginal(v) - answer).max() for v, answer in case["marginals"].items()) < 1e-10
        assert p.log_partition() == approx(case["log_p_evidence"], abs=1e-10)
        best = p.best()
        assert case["evidence"].items() <= best.items()
        assert graph.log_score(best) == approx(case["mpe_log_joint"], abs=1e-10)


@pytest.mark.parametrize("name", SMALL)
def test_written_networks_read_back_the_same(data, tmp_path, name):
    graph = read_graph(data / "networks" / "bif" / f"{name}.bif")
    for path in tmp_path / "g.bif", tmp_path / "g.uai":
        write_graph(graph, path)
        pairs = zip(graph.factors, read_graph(path).factors, strict=True)
        assert all(np.array_equal(ours.table, read.table) for ours, read in pairs)


def solve_uai(data, name):
    graph = read_graph(data / "networks" / "uai" / f"{name}.uai")
    return graph, graph.exact(read_evidence(data / "networks" / "uai" / f"{name}.uai.evid", graph))


@pytest.mark.parametrize("name", UAI)
def test_uai_answers(data, name):
    graph, p = solve_uai(data, name)
    marginals, log10_z, best = (
        (data / "networks" / "uai" / f"{name}.uai.{kind}").read_text() for kind in ("MAR", "PR", "map.json")
    )
    ours = np.concatenate([[len(marginal), *marginal] for marginal in p.marginals().values()])
    assert np.abs(ours - np.array(marginals.split()[2:], float)).max() <= 5e-7
    assert p.log_partition() / np.log(10) == approx(float(log10_z.split()[1]), abs=5e-4)
    assert graph.log_score(p.best()) == approx(json.loads(best)["ln_max"], abs=1e-9)


def test_uai_instances_without_answers(data):
    for name in "ChestClinic", "paskin", "pedigree1", "relational_3":
        assert np.isfinite(solve_uai(data, name)[1].log_partition())
    with pytest.raises(ImpossibleError):
        solve_uai(data, "uai-test-model")[1].marginals()
    with pytest.raises(TooLargeError):
        solve_uai(data, "Grids_26")


def test_bif_dialects(data):
    def read(name):
        return read_graph(data / "networks" / "bif" / f"{name}.bif")

    for name in "asia", "insurance":
        graphs = read(name), read(f"dialects/agrum_{name}")
        expected, found = (sorted(m[0] for m in graph.exact().marginals().values()) for graph in graphs)
        assert found == approx(expected, abs=2e-3)
    assert read("dialects/agrum_WaterSprinkler").exact().marginal("w")[1] == approx(0.6471)
    dog = read("dialects/dog-problem").exact({"bowel-problem": "true", "family-out": "false"})
    assert dog.marginal("dog-out")[0] == approx(0.97)
    for name, message in ("BIFReader_file3", "line 58: .*needs 12"), ("carpo", "noisy-max"):
        with pytest.raises(SeqbpError, match=message):
            read(f"dialects/agrum_{name}")


def test_loopy_finds_a_possible_completion_among_hard_constraints(data):
    graph = read_graph(data / "networks" / "uai" / "Pedigree_12.uai")
    beliefs = graph.loopy(read_evidence(data / "networks" / "uai" / "Pedigree_12.uai.evid"), max_iterations=20)
    assert graph.log_score(beliefs.best()) > -np.inf
