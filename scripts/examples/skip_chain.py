"""A skip chain for named entities: factors that pull the mentions of one name towards one entity type.

    python scripts/examples/skip_chain.py nltk:conll2002:ned.train nltk:conll2002:ned.testa nltk:conll2002:ned.testb

A corpus has no document boundaries, so each run of `--sentences` sentences stands for a document.
The factors' strength is chosen on DEV, and the effect is then measured once on TEST.
"""

import argparse
from collections.abc import Iterator

import numpy as np

import seqbp

STRENGTHS = (0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 6.0)  # in nats; 0 is the plain chain


def repeats(document: seqbp.Corpus) -> Iterator[list[tuple[int, int]]]:
    """Each capitalised word with its previous mention, as (sentence, position) pairs."""
    latest: dict[str, tuple[int, int]] = {}
    for number, sentence in enumerate(document):
        for position, word in enumerate(sentence.words):
            if position and word[:1].isupper():  # a first word has a capital whether or not it is a name
                if word in latest:
                    yield [latest[word], (number, position)]
                latest[word] = number, position


def tag_document(tagger: seqbp.Tagger, document: seqbp.Corpus, strength: float) -> list[list[str]]:
    graph = seqbp.FactorGraph.join(map(tagger.factor_graph, document))  # its variables are (sentence, position)
    types = np.array([tag[2:] for tag in tagger.tags])  # B-PER and I-PER agree
    agreement = strength * (types[:, None] == types)
    for mentions in repeats(document):
        graph.add_factor(mentions, agreement, log=True)
    best = graph.loopy(maximise=True, max_iterations=30).best()  # the new factors make cycles
    return [[str(best[number, at]) for at in range(len(sentence))] for number, sentence in enumerate(document)]


def span_f1(tagger: seqbp.Tagger, corpus: seqbp.Corpus, strength: float, size: int) -> float:
    documents = [corpus[start : start + size] for start in range(0, len(corpus), size)]
    tagged = [tags for each in documents for tags in tag_document(tagger, each, strength)]
    found = {(number, span) for number, tags in enumerate(tagged) for span in seqbp.read_spans(tags)}
    gold = {(number, span) for number, sentence in enumerate(corpus) for span in seqbp.read_spans(sentence.tags or ())}
    return 2 * len(found & gold) / max(len(found) + len(gold), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs=3, metavar="CORPUS", help="TRAIN, DEV and TEST, with entity tags")
    parser.add_argument("--column", default="ner", help="the column of those tags (default: ner)")
    parser.add_argument("--sentences", type=int, default=50, help="in a document (default: 50)")
    arguments = parser.parse_args()
    train, dev, test = (seqbp.read_corpus(name, default_column=arguments.column) for name in arguments.corpora)

    tagger = seqbp.train(train)
    on_dev = {strength: span_f1(tagger, dev, strength, arguments.sentences) for strength in STRENGTHS}
    for strength, f1 in on_dev.items():
        print(f"dev span F1, strength {strength}: {f1:.2%}")
    chosen = max(STRENGTHS, key=on_dev.__getitem__)
    print(f"test span F1, chain: {seqbp.evaluate(tagger, test).span_f1:.2%}")
    print(f"test span F1, skip chain of strength {chosen}: {span_f1(tagger, test, chosen, arguments.sentences):.2%}")


if __name__ == "__main__":
    main()
