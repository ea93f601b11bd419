import doctest
import runpy
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pytest import approx
from scipy.special import logsumexp

import seqbp
from seqbp import SeqbpError
from seqbp.graphs import FactorGraph
from tests.graphs.random_graphs import Case, grid

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("maximise", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_each_message_follows_from_earlier_ones_by_the_textbook_rule(seed, maximise):
    case, sent = Case(seed, cycles=False), {}
    if not case.oracle.possible:
        case.evidence = {}
    try:
        messages = case.graph.messages(case.evidence, root=len(case.sizes) - 1, maximise=maximise)
    except SeqbpError:
        assert not case.oracle.possible
        return
    for message in messages:
        variable, factor, size = message.variable, message.factor, case.sizes[message.variable]
        if message.from_factor:
            scope, table = case.scopes[factor], case.tables[factor]
            others = [v for v in scope if v != variable]
            grids = dict(zip(scope, np.indices(table.shape)))
            scores = table + sum(sent[v, factor, False][grids[v]] for v in others)
            rows = np.moveaxis(scores, scope.index(variable), 0).reshape(size, -1)
            expected = rows.max(axis=1) if maximise else logsumexp(rows, axis=1)
            for state, choice in enumerate(message.argmax if maximise else ()):
                found = -np.inf if choice is None else scores[tuple(choice.get(v, state) for v in scope)]
                assert found == approx(expected[state])
        else:
            others = [f for f, scope in enumerate(case.scopes) if variable in scope and f != factor]
            prior = [0 if case.evidence.get(variable, state) == state else -np.inf for state in range(size)]
            expected = np.array(prior) + sum(sent[variable, f, True] for f in others)
        assert message.log_values == approx(expected, abs=1e-9)
        assert message.from_leaf == (not others)
        sent[variable, factor, message.from_factor] = message.log_values
    assert len(messages) == len(sent) == 2 * sum(map(len, case.scopes))


def test_messages_refuse_a_cycle():
    with pytest.raises(SeqbpError, match="without cycles"):
        grid(2, np.ones((2, 2))).messages()


def test_the_burglar_script_gives_the_textbook_answers(capsys):
    script = runpy.run_path(str(ROOT / "scripts" / "burglar.py"), run_name="__main__")
    rows = [line.split()[-2:] for line in capsys.readouterr().out.splitlines() if line.startswith("  P(")]
    assert len(rows) == 9 and all(ours == enumerated for enumerated, ours in rows)
    graph = script["build_graph"]()
    for callers, answer in (["john", "mary"], 0.284), (["john"], 0.0163), (["mary"], 0.0561):
        assert graph.exact(dict.fromkeys(callers, "yes")).marginal("burglar")[0] == approx(answer, rel=2e-3)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot")
@pytest.mark.parametrize(
    "name", ['a"b', "<b>x</b>", "back\\", "\\N", "a:b", "&amp;", "node", ("s", 1), "é -- ;", '\\"']
)
def test_names_stay_text_in_drawings(name):
    graph = FactorGraph()
    graph.add_variable(name, 2)
    graph.add_factor([name], [1, 2])
    for drawing in graph.draw(graph.messages()), graph.exact().draw(messages=True):
        svg = ElementTree.fromstring(drawing._repr_mimebundle_()["image/svg+xml"])
        assert str(name) in [text.text for text in svg.findall(".//{*}text")]


def test_drawings_show_messages_and_need_no_program(monkeypatch):
    monkeypatch.setenv("PATH", "")
    graph = grid(2, np.array([[1, 2], [3, 4]]))
    assert "1: [" in graph.exact().draw(messages=True).source
    drawing = graph.draw()
    assert drawing._repr_mimebundle_() == {"text/plain": drawing.source}


def test_the_tutorial_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "factor-graphs.md").read_text(encoding="utf-8").replace("```", "")
    example = doctest.DocTestParser().get_doctest(text, {}, "factor-graphs", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot")
def test_the_alarm_network_is_drawn_as_a_page_and_not_a_strip(data):
    svg = ElementTree.fromstring(seqbp.read_graph(data / "networks/bif/alarm.bif").draw().pipe("svg"))
    width, height = (float(svg.get(side).removesuffix("pt")) for side in ("width", "height"))
    assert 0.5 < width / height < 2


def test_a_sentence_is_drawn_with_its_words(sample_taggers):
    graph = sample_taggers["hmm1"].factor_graph(["Time", "flies"])
    assert graph.variables == (0, 1)
    assert all("tag 1: flies" in each.source for each in (graph.draw(), graph.exact().draw()))
