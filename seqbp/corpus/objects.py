"""Sentences from Python objects: lists of words, lists of pairs, and nltk's graphs."""

import reprlib
from collections.abc import Mapping, Set
from contextlib import nullcontext
from typing import Any

from seqbp._support.collector import collector_paused
from seqbp.corpus.sentence import Corpus, Sentence, trusted_sentence
from seqbp.corpus.values import as_list, as_words
from seqbp.errors import SeqbpError


def as_sentence(sentence: Any) -> Sentence:
    """One input to tagging: a Sentence, a list of words, or an nltk DependencyGraph."""
    if isinstance(sentence, Sentence):
        return sentence
    return _from_graph(sentence) if _is_graph(sentence) else trusted_sentence(words=as_words(sentence))


def corpus_of(sentences: Any) -> Corpus:
    """A corpus of whatever `tagged_sentence` takes."""
    if isinstance(sentences, Sentence):
        raise SeqbpError("a corpus is a list of sentences; put this single sentence in a list")
    if isinstance(sentences, bytes | Mapping) or hasattr(sentences, "columns") or not hasattr(sentences, "__iter__"):
        found = f"a {type(sentences).__name__}" if hasattr(sentences, "columns") else reprlib.repr(sentences)
        raise SeqbpError(f"a corpus is a path or a list of tagged sentences, not {found}")
    corpus = Corpus()
    with collector_paused() if type(sentences) is list else nullcontext():  # a generator may make cycles
        for number, sentence in enumerate(sentences, 1):
            try:
                corpus.append(tagged_sentence(sentence))
            except SeqbpError as error:
                raise SeqbpError(f"sentence {number}: {error}") from None
    return corpus


def tagged_sentence(sentence: Any) -> Sentence:
    """One sentence of a corpus: a Sentence, (word, tag) pairs, or an nltk DependencyGraph."""
    if type(sentence) is not list:
        if isinstance(sentence, Sentence) or _is_graph(sentence):
            return as_sentence(sentence)
        sentence = as_list(sentence, "a sentence is a list of (word, tag) pairs")
    try:
        # Looking at the types keeps a two-letter word from unpacking as a word and a tag.
        if set(map(type, sentence)) == {tuple}:
            words, tags = zip(*sentence, strict=True)
            "".join(words + tags)  # the quickest check that all are strings
            if all(tags):
                return trusted_sentence(words=list(words), tags=list(tags))
    except (TypeError, ValueError):
        pass  # the careful way below finds the cause, or converts the tags
    for position, pair in enumerate(sentence, 1):
        if isinstance(pair, str):
            raise SeqbpError(
                f"token {position}, {reprlib.repr(pair)}, is not a (word, tag) pair; a corpus is a list of "
                "sentences, each a list of pairs, so a single sentence goes in a list of its own"
            )
        if isinstance(pair, bytes | Mapping | Set) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise SeqbpError(f"token {position}, {reprlib.repr(pair)}, is not a (word, tag) pair")
    return Sentence([word for word, _ in sentence], [tag for _, tag in sentence])


def _is_graph(sentence: Any) -> bool:
    return hasattr(sentence, "get_by_address")  # by its methods, so that nltk need not be imported


def _from_graph(graph: Any) -> Sentence:
    # Address 0 is nltk's artificial root, and a head that is no word leaves a node with no address.
    nodes = [node for address, node in sorted(graph.nodes.items()) if address and node["address"]]
    if [node["address"] for node in nodes] != list(range(1, len(nodes) + 1)):
        raise SeqbpError("the words of the dependency graph are not numbered 1, 2, 3 and so on")
    words, tags, heads, relations = ([node[key] for node in nodes] for key in ("word", "tag", "head", "rel"))
    if all(tag == "_" for tag in tags):  # from CoNLL-U, nltk's tag is XPOS, which is optional, and its ctag is UPOS
        tags = [node.get("ctag") for node in nodes]
    return Sentence(
        words,
        [None if tag == "_" else tag for tag in tags],
        None if None in heads else heads,
        [relation or "_" for relation in relations] if any(relations) else None,
    )
