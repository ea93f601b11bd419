"""Well-formed entities with exact probabilities, from a Hugging Face token classifier.

    pip install 'seqbp[transformers]'
    python scripts/examples/bert_entities.py "Ada Lovelace met Charles Babbage in London."

The classifier labels each word alone, so its favourite labels can be ill-formed, such as I-LOC after
B-PER. A CRF that has no weights but forbids those steps is the same model, given that the labels are
well-formed. The probability of an entity is then a sum over all the label sequences that contain it.
"""

import argparse
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from seqbp import SeqbpError
from seqbp.integrations.torch import CRF

MODEL = "dslim/bert-base-NER"


class Entity(NamedTuple):
    text: str
    label: str
    probability: float


class Recogniser:
    def __init__(self, name: str = MODEL) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.classifier = AutoModelForTokenClassification.from_pretrained(name).eval()
        self.tags = [tag for _, tag in sorted(self.classifier.config.id2label.items())]
        self.crf = CRF.for_spans(self.tags, batch_first=True)
        for parameter in self.crf.parameters():
            torch.nn.init.zeros_(parameter)

    def entities(self, texts: list[str]) -> list[list[Entity]]:
        pieces, logits, mask = self.classify(texts)
        return [
            [Entity(_words(text, encoding, start, stop), label, p) for start, stop, label, p in spans]
            for text, encoding, spans in zip(texts, pieces.encodings, self.crf.entities(logits, mask))
        ]

    def classify(self, texts: list[str]) -> tuple[Any, torch.Tensor, torch.Tensor]:
        """The word pieces, their logits, and a mask of each word's first piece, which carries its label."""
        pieces = self.tokenizer(texts, padding=True, return_tensors="pt")
        length, limit = pieces["input_ids"].shape[1], self.classifier.config.max_position_embeddings
        if length > limit:
            raise SeqbpError(f"a text has {length} word pieces, and the model reads {limit}; split it into sentences")
        with torch.no_grad():
            logits = self.classifier(**pieces).logits
        return pieces, logits, torch.tensor([_first_pieces(encoding.word_ids) for encoding in pieces.encodings])


def _first_pieces(words: list[int | None]) -> list[bool]:
    return [word is not None and word != previous for previous, word in zip([None, *words], words)]


def _words(text: str, encoding: Any, start: int, stop: int) -> str:
    return text[encoding.word_to_chars(start)[0] : encoding.word_to_chars(stop - 1)[1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", nargs="*", default=["Ada Lovelace met Charles Babbage in London."])
    parser.add_argument("--model", default=MODEL, help="a token classifier with BIO labels: its name, or a folder")
    arguments = parser.parse_args()
    try:
        found = Recogniser(arguments.model).entities(arguments.texts)
    except (SeqbpError, OSError) as error:
        raise SystemExit(" ".join(str(error).split())) from None
    for text, entities in zip(arguments.texts, found):
        print(text)
        for entity in entities:
            print(f"  {entity.probability:.4f}  {entity.label:5} {entity.text}")


if __name__ == "__main__":
    main()
