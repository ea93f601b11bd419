"""`help()` is the reference: every public name is documented, and every example in a docstring runs."""

import inspect
import re
import sys

import pytest

import seqbp
import seqbp.corpus
import seqbp.graphs
from seqbp.evaluation.metrics import Evaluation
from seqbp.evaluation.pipelines import PipelineEvaluation
from seqbp.models.lemmas.model import Lemmatizer
from tests.docstrings import ADAPTERS, WITH_EXAMPLES, methods, run_examples, undocumented

PUBLIC = {name: getattr(home, name) for home in (seqbp.corpus, seqbp.graphs, seqbp) for name in home.__all__}
FUNCTIONS = [*filter(inspect.isfunction, map(PUBLIC.get, seqbp.__all__)), seqbp.corpus.open_input]


def classes_that_users_meet():
    """The public classes, and those that public functions and methods return."""
    found = [
        *filter(callable, PUBLIC.values()),
        Evaluation,
        PipelineEvaluation,
        Lemmatizer,
    ]  # no annotation leads to these
    for each in found:
        for function in methods(each).values() if inspect.isclass(each) else [each]:
            names = re.findall(r"\w+", str(inspect.get_annotations(function).get("return")))
            for result in map(vars(sys.modules[function.__module__]).get, names):
                if inspect.isclass(result) and result.__module__.startswith("seqbp.") and result not in found:
                    found.append(result)
    return list(filter(inspect.isclass, found))


def section(text, title):
    found = re.search(rf"^{title}:\n((?: +.*\n?)+)", text, re.MULTILINE)
    return found[1] if found else ""


@pytest.mark.parametrize("module", [module for module in WITH_EXAMPLES if module not in ADAPTERS])
def test_examples(module, tmp_path):
    run_examples(module, tmp_path)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_function_gives_its_arguments_its_result_and_an_example(function):
    text, signature = inspect.getdoc(function), inspect.signature(function)
    described = re.findall(r"\w+", " ".join(re.findall(r"^ {4}([\w*, ]+):", section(text, "Args"), re.MULTILINE)))
    assert sorted(described) == sorted(signature.parameters)
    assert section(text, "Returns") or section(text, "Yields") or signature.return_annotation is None
    assert ">>> " in text


@pytest.mark.parametrize("cls", classes_that_users_meet(), ids=lambda cls: cls.__name__)
def test_a_class_and_its_methods_have_docstrings(cls):
    assert cls.__doc__ and not cls.__doc__.startswith(f"{cls.__name__}("), "that is a dataclass's or a tuple's default"
    assert undocumented(cls) == []
