"""nltk's named corpora and its corpus reader objects."""

import re
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib import import_module
from typing import Any

from seqbp.corpus.objects import tagged_sentence
from seqbp.corpus.options import Options
from seqbp.corpus.sentence import Corpus, Sentence, Source
from seqbp.corpus.target import Target, choose_target
from seqbp.errors import SeqbpError, unknown_name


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
        if not hasattr(self._reader, "tagged_sents"):
            raise SeqbpError(f"{self.name}: this corpus has no tagged sentences")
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
        target = choose_target(self.name, names, 0, [1], options)
        corpus = Corpus(column=target.name, format="nltk")
        for file in self._files:
            try:
                for number, sentence in enumerate(filter(None, self._sentences(file, names, target)), 1):
                    corpus.append(replace(sentence, source=Source(f"{self.name}:{file}, sentence {number}")))
            except (ValueError, OSError, LookupError, AssertionError, NotImplementedError) as error:
                raise SeqbpError(f"nltk cannot read {self.name}:{file}: {' '.join(str(error).split())}") from None
        return corpus

    def _sentences(self, file: str, names: list[str], target: Target) -> Iterator[Sentence]:
        if len(names) == 3:
            for triples in filter(None, self._reader.iob_sents(file)):
                columns = dict(zip(names, map(list, zip(*triples))))
                yield Sentence(columns.pop("word"), columns.pop(target.name, None), columns=columns)
        elif any(base.__name__ == "DependencyCorpusReader" for base in type(self._reader).__mro__):
            yield from map(tagged_sentence, self._reader.parsed_sents(file))
        else:
            for pairs in self._reader.tagged_sents(file):
                yield tagged_sentence([(word, tag or None) for word, tag in pairs])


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
