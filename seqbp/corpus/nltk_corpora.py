"""nltk's named corpora and its corpus reader objects."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from importlib import import_module
from inspect import signature
from typing import Any

from seqbp.corpus.objects import tagged_sentence
from seqbp.corpus.sentence import Corpus, Schema, Sentence, Source, trusted_sentence
from seqbp.corpus.streams.columns import Columns
from seqbp.corpus.streams.options import Options
from seqbp.errors import SeqbpError, unknown_name

_VIEWS = ("tagged_sents", "tagged_posts", "tagged_turns")  # chat has posts, and speech has turns


def is_nltk_source(source: Any) -> bool:
    """Whether it is a corpus reader, or names one as `nltk:NAME` or `nltk:NAME:FILE,FILE`."""
    return source.startswith("nltk:") if isinstance(source, str) else _is_a(source, "CorpusReader", "LazyCorpusLoader")


def _is_a(reader: Any, *classes: str) -> bool:
    """By class name: touching an attribute of a lazy loader would load the corpus."""
    return any(base.__name__ in classes for base in type(reader).__mro__)


def read_nltk(source: Any, options: Options) -> tuple[Corpus, str, str | None]:
    """The sentences, the corpus's name, and the name of its tag set if that is known."""
    name, reader, patterns = "nltk", source, ""
    if isinstance(source, str):
        name, _, patterns = source.removeprefix("nltk:").partition(":")
        name, reader = f"nltk:{name}", _named_reader(name)
    files = _select_files(_load(reader), patterns) if patterns else _load(reader)
    if (view := next((getattr(reader, each) for each in _VIEWS if hasattr(reader, each)), None)) is None:
        raise SeqbpError(f"{name}: this corpus has no tagged sentences")
    if set(signature(view).parameters) <= {"tagset"}:  # it takes no file name
        files, view = files[:1], lambda _, whole=view: whole()
    names = ["word", "pos"]
    if "chunk" in getattr(reader, "_colmap", ()):
        names.append("ner" if "PER" in (getattr(reader, "_chunk_types", None) or ()) else "chunk")
    column = Columns(name, dict.fromkeys(names, ()), options).choose_target(0, [1]).name
    corpus, schema = Corpus(column=column, format="nltk"), Schema("nltk", tuple(names), "word", column)
    for file in files:
        try:
            for number, sentence in enumerate(filter(None, _sentences(reader, view, file, schema)), 1):
                place = Source(f"{name}:{file}, sentence {number}", (), schema)
                corpus.append(trusted_sentence(sentence, source=place))
        except (ValueError, OSError, LookupError, AssertionError, NotImplementedError) as error:
            raise SeqbpError(f"nltk cannot read {name}:{file}: {' '.join(str(error).split())}") from None
    tagset = "conll2002" if "conll2002" in str(reader.root) else getattr(reader, "_tagset", None)
    return corpus, name, None if tagset == "unknown" else tagset


def _sentences(reader: Any, view: Any, file: str, schema: Schema) -> Iterator[Sentence]:
    if len(schema.names) == 3:
        for triples in filter(None, reader.iob_sents(file)):
            columns = dict(zip(schema.names, map(list, zip(*triples))))
            yield Sentence(columns.pop("word"), columns.get(str(schema.column)), columns=columns)
    elif _is_a(reader, "DependencyCorpusReader"):
        yield from map(tagged_sentence, reader.parsed_sents(file))
    else:
        for sentence in map(tagged_sentence, view(file)):
            yield trusted_sentence(sentence, columns={"pos": [tag or "_" for _, tag in sentence]})


def _named_reader(name: str) -> Any:
    module = import_module("nltk.corpus")  # the attribute nltk.corpus is only a lazy stand-in for it
    readers = {key: value for key, value in vars(module).items() if is_nltk_source(value)}
    if name not in readers:
        raise unknown_name("nltk corpus", name, readers)
    return readers[name]


def _load(reader: Any) -> list[str]:
    try:
        return list(reader.fileids())
    except LookupError as error:
        # The package to fetch is not always the corpus's name: treebank_chunk comes in treebank.
        package = re.search(r"nltk\.download\('([^']+)'\)", str(error))
        name = package[1] if package else reader.__name__
        command = f"python -m nltk.downloader {name}"
        raise SeqbpError(f"the nltk corpus {name!r} is not installed; fetch it with: {command}") from None
    except (OSError, ValueError) as error:
        raise SeqbpError(f"nltk cannot open the corpus: {' '.join(str(error).split())}") from None


def _select_files(files: list[str], patterns: str) -> list[str]:
    selected = []
    for pattern in map(str.strip, patterns.split(",")):
        if not (matches := [file for file in files if fnmatchcase(file, pattern)]):
            raise unknown_name("corpus file", pattern, files)
        selected += matches
    return list(dict.fromkeys(selected))
