"""Chain and tree factors in one graph, solved exactly by junction tree and approximately by loopy BP.

    python scripts/examples/chain_and_tree.py TRAIN.conllu TEST.conllu

The graph is the product of a chain CRF and a tree CRF that were trained apart. Each alone has no cycles.
Together they do, and a sentence whose junction tree would pass `--max-bytes` is left to loopy BP.
"""

import argparse

import numpy as np

import seqbp


def joint_graph(taggers: list[seqbp.Tagger], sentence: seqbp.Sentence) -> seqbp.FactorGraph:
    """Variables that get the same name become one, so both taggers' factors meet on the same words."""
    graphs = [tagger.factor_graph(sentence) for tagger in taggers]
    return seqbp.FactorGraph.join(graphs, rename=lambda _, position: position)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs=2, metavar="CORPUS", help="TRAIN and TEST, with tags, heads and relations")
    parser.add_argument("--max-bytes", type=int, default=2**28, help="for one junction tree (default: 256 MiB)")
    arguments = parser.parse_args()
    train, test = map(seqbp.read_corpus, arguments.corpora)
    chain, tree = seqbp.train(train), seqbp.train(train, kind="tree")

    loopy, exact, converged = [], [], 0
    for sentence in test:
        graph = joint_graph([chain, tree], sentence)
        beliefs = graph.loopy()
        converged += beliefs.converged
        loopy.append(np.array([*beliefs.marginals().values()]))
        try:
            exact.append(np.array([*graph.exact(max_bytes=arguments.max_bytes).marginals().values()]))
        except seqbp.TooLargeError:
            exact.append(np.full((len(sentence), len(chain.tags)), np.nan))
    too_wide = sum(np.isnan(marginals).any() for marginals in exact)
    print(f"{len(test):,} sentences: {too_wide:,} too wide for exact inference; loopy BP converged on {converged:,}")

    marginals = {
        "chain": np.concatenate(chain.marginals_sents(test)),
        "tree": np.concatenate(tree.marginals_sents(test)),
        "both, loopy": np.concatenate(loopy),
        "both, exact": np.concatenate(exact),
    }
    report(marginals, np.array(chain.tags), np.array([tag for sentence in test for _, tag in sentence]))


def report(marginals: dict[str, np.ndarray], tags: np.ndarray, gold: np.ndarray) -> None:
    """Score each word's likeliest tag, on all the words and on those that have an exact answer."""
    solved = ~np.isnan(marginals["both, exact"][:, 0])
    print(f"{'accuracy':12}{f'all {len(gold):,} words':>20}{f'{solved.sum():,} solved exactly':>25}")
    for name, rows in marginals.items():
        right = tags[rows.argmax(axis=1)] == gold
        on_all = "-" if np.isnan(rows).any() else f"{right.mean():.2%}"
        on_solved = f"{right[solved].mean():.2%}" if solved.any() else "-"
        print(f"{name:12}{on_all:>20}{on_solved:>25}")
    if solved.any():
        loopy, exact = marginals["both, loopy"][solved], marginals["both, exact"][solved]
        errors = np.abs(loopy - exact).max(axis=1)
        print(f"Loopy BP's largest error in a word's marginal: mean {errors.mean():.2g}, worst {errors.max():.2g}")
        print(f"Words whose likeliest tag it changes: {np.sum(loopy.argmax(axis=1) != exact.argmax(axis=1)):,}")


if __name__ == "__main__":
    main()
