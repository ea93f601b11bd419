"""Small encoders with random weights, whose pieces are mostly letters. They download nothing."""

import string

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "le", "de", "##at", "##ok", "##ne", *string.punctuation]
PIECES += [mark + letter for mark in ("", "##") for letter in string.ascii_lowercase]
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
WINDOW = 40


def tokenizer():
    made = Tokenizer(models.WordPiece({piece: number for number, piece in enumerate(PIECES)}, unk_token="[UNK]"))
    made.normalizer, made.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    made.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    made.add_special_tokens(PIECES[:4])
    return made


def build(folder, kind="bert", seed=0, **settings):
    """As a masked language model, so that it has weights to leave out and no pooler."""
    sizes = SIZES | {"vocab_size": len(PIECES), "max_position_embeddings": WINDOW + 2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, **sizes | {"initializer_range": 0.2} | settings)
    torch.manual_seed(seed)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    tokenizer().save(str(folder / "tokenizer.json"))
    return folder
