"""Tag a parsed corpus: a CRF whose factors follow the dependency tree, beside one whose factors follow word order.

    python scripts/examples/parsed_corpus.py TRAIN.conllu TEST.conllu

The tree taggers read the test sentences' own parses, which the chain never sees. So they are for filling in
or checking the tags of a treebank, and cannot tag raw text.
"""

import argparse

import seqbp

EXAMPLES_SHOWN = 3


def show_corrections(chain: seqbp.Tagger, tree: seqbp.Tagger, corpus: seqbp.Corpus) -> None:
    """Print a few words that the parse puts right, each with the arc that it hangs from."""
    corrections = []
    for sentence, by_chain, by_tree in zip(corpus, chain.tag_sents(corpus), tree.tag_sents(corpus)):
        assert sentence.heads and sentence.relations  # the tree tagger refuses a sentence without them
        heads = [["ROOT", *sentence.words][head] for head in sentence.heads]  # heads count from 1
        rows = zip(sentence, by_chain, by_tree, sentence.relations, heads)
        for (word, gold), (_, chain_tag), (_, tree_tag), relation, head in rows:
            if chain_tag != gold == tree_tag:
                corrections.append(f"  {word!r}, {relation} of {head!r}: {chain_tag} becomes {tree_tag}")
    print(f"\nWords that the chain gets wrong and the tree gets right: {len(corrections):,}")
    print(*corrections[:EXAMPLES_SHOWN], sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", help="a corpus with tags, heads and relations")
    parser.add_argument("test", help="another, to measure on")
    arguments = parser.parse_args()
    train, test = seqbp.read_corpus(arguments.train), seqbp.read_corpus(arguments.test)

    taggers = {
        "chain": seqbp.train(train),
        "tree, heads only": seqbp.train(train, kind="tree", relations=False),
        "tree, heads and relations": seqbp.train(train, kind="tree"),
    }
    print(f"{'':26}{'accuracy':>10}{'calibration error':>19}")
    for name, tagger in taggers.items():
        result = seqbp.evaluate(tagger, test)
        print(f"{name:26}{result.accuracy:10.2%}{result.ece:19.4f}")
    show_corrections(taggers["chain"], taggers["tree, heads and relations"], test)


if __name__ == "__main__":
    main()
