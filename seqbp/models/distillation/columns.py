"""What a pipeline takes from taught text besides its taggers' weights: lemmas, and which tags go together."""

from collections.abc import Mapping, Sequence
from itertools import chain

from seqbp.features.batch import Batch
from seqbp.models.crf.template_learner import FOLDS
from seqbp.models.distillation.lessons import FoldedBatch, followed_by
from seqbp.models.distillation.text import BEST, FIRST, INPUT, TaughtText
from seqbp.models.labels import Labels

MOST_LEMMATISED = 2**16  # words of the raw text


def with_taught_lemmas(
    batch: Batch, lemmas: Sequence[str | None], columns: Mapping[str, Sequence[str]], text: TaughtText
) -> tuple[Batch, list[str | None], dict[str, list[str]]]:
    """The gold examples for `train_lemmatizer`, and then each fold's distinct taught tokens.

    A lemmatiser sees no neighbours, only whether a word is first. So a later word follows a copy that has no lemma.
    """
    sentences, folds = [list(each.words) for each in batch.sentences], batch.folds(FOLDS).tolist()
    targets, inputs = list(lemmas), {name: list(values) for name, values in columns.items()}
    for fold, rows in text.tally([FIRST, (BEST, "lemma"), *((INPUT, name) for name in inputs)], MOST_LEMMATISED):
        folds += [fold] * len(rows)
        for word, is_first, lemma, *tags in rows:
            copies = 1 if is_first else 2
            sentences.append([word] * copies)
            targets += [None, lemma][-copies:]
            for values, tag in zip(inputs.values(), tags):
                values += [tag] * copies
    return FoldedBatch(sentences, folds), targets, inputs


def with_taught_tags(columns: Mapping[str, Labels], text: TaughtText) -> dict[str, Labels]:
    """The gold tokens' labels, and then one token for each combination of tags that the teacher gave."""
    blocks = (zip(*(text.read(block, (BEST, name)) for name in columns)) for block in range(len(text.sizes)))
    combinations = set(chain.from_iterable(blocks))
    return {name: followed_by(columns[name], [tags]) for name, tags in zip(columns, zip(*sorted(combinations)))}
