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
    if isinstance(source, str):
        return source.startswith("nltk:")
    # By class name: touching an attribute of a lazy loader would load the corpus.
    return any(base.__name__ in ("CorpusReader", "LazyCorpusLoader") for base in type(source).__mro__)


class NltkCorpus:
    """An nltk corpus reader, given as an object or as `nltk:NAME` or `nltk:NAME:FILE,FILE`."""

    def __init__(self, source: Any) -> None:
        if isinstance(source, str):
            name, _, patterns = source.removeprefix("nltk:").partition(":")
            self.name, self._reader = f"nltk:{name}", _named_reader(name)
        else:
            self.name, self._reader, patterns = "nltk", source, ""
        self._files = _select_files(_load(self._reader), patterns)
        views = [getattr(self._reader, name) for name in _VIEWS if hasattr(self._reader, name)]
        if not views:
            raise SeqbpError(f"{self.name}: this corpus has no tagged sentences")
        self._view = views[0]
        self._takes_files = not set(signature(self._view).parameters) <= {"tagset"}
        self._files = self._files if self._takes_files else self._files[:1]
        self._has_entities = "PER" in (getattr(self._reader, "_chunk_types", None) or ())

    @property
    def tagset(self) -> str | None:
        """The name of the corpus's own tagset, if it is known."""
        if "conll2002" in str(self._reader.root):
            return "conll2002"
        declared = getattr(self._reader, "_tagset", None)
        return None if declared == "unknown" else declared

    def read(self, options: Options) -> Corpus:
        names = ["word", "pos"]
        if "chunk" in getattr(self._reader, "_colmap", ()):
            names.append("ner" if self._has_entities else "chunk")
        column = Columns(self.name, dict.fromkeys(names, ()), options).choose_target(0, [1]).name
        corpus, schema = Corpus(column=column, format="nltk"), Schema("nltk", tuple(names), "word", column)
        for file in self._files:
            try:
                for number, sentence in enumerate(filter(None, self._sentences(file, names, column)), 1):
                    source = Source(f"{self.name}:{file}, sentence {number}", (), schema)
                    corpus.append(trusted_sentence(sentence, source=source))
            except (ValueError, OSError, LookupError, AssertionError, NotImplementedError) as error:
                raise SeqbpError(f"nltk cannot read {self.name}:{file}: {' '.join(str(error).split())}") from None
        return corpus

    def _sentences(self, file: str, names: list[str], column: str) -> Iterator[Sentence]:
        if len(names) == 3:
            for triples in filter(None, self._reader.iob_sents(file)):
                columns = dict(zip(names, map(list, zip(*triples))))
                yield Sentence(columns.pop("word"), columns.get(column), columns=columns)
        elif any(base.__name__ == "DependencyCorpusReader" for base in type(self._reader).__mro__):
            yield from map(tagged_sentence, self._reader.parsed_sents(file))
        else:
            for pairs in self._view(file) if self._takes_files else self._view():
                sentence = tagged_sentence(pairs)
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
        raise SeqbpError(
            f"the nltk corpus {name!r} is not installed; fetch it with: python -m nltk.downloader {name}"
        ) from None
    except (OSError, ValueError) as error:
        raise SeqbpError(f"nltk cannot open the corpus: {' '.join(str(error).split())}") from None


def _select_files(files: list[str], patterns: str) -> list[str]:
    if not patterns:
        return files
    selected = []
    for pattern in map(str.strip, patterns.split(",")):
        matches = [file for file in files if fnmatchcase(file, pattern)]
        if not matches:
            raise unknown_name("corpus file", pattern, files)
        selected += matches
    return list(dict.fromkeys(selected))
