"""Running a pretrained transformer.

A word's vector is the mean of its pieces' states beside the state of its last piece, each averaged over two layers.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from seqbp._support.arrays import Array
from seqbp._support.extras import needs_extra
from seqbp._support.printing import printable
from seqbp.errors import SeqbpError
from seqbp.models.encoders.hardware import best_device, wants_bfloat16
from seqbp.models.encoders.pieces import Cutter, Group, by_length, padded
from seqbp.models.encoders.source import CONFIG, EXTRA, TOKENIZER, WEIGHTS, first_line

with needs_extra(EXTRA):
    import safetensors.torch
    import tokenizers
    import torch
    import transformers
    from torch.nn import functional

USUAL_DEPTH = 8  # the top third of a deep encoder serves its pretraining, and is not run
WINDOW = 512  # pieces
CPU_GROUPS, GPU_GROUPS = (1024, 48), (16384, 2048)  # the most pieces in a run, and how many its overhead is worth
_OTHER_SOURCES = ("auto_map", "quantization_config", "transformers_weights")  # of code or weights, in a configuration


class Network:
    """Without `layers` it chooses them. `tuned` weights replace the folder's. Only a `trainable` one ever changes."""

    def __init__(
        self, folder: Path, layers: tuple[int, ...], tuned: Mapping[str, Array], trainable: bool = False
    ) -> None:
        self.device = best_device()
        self._bfloat16, self._trainable = wants_bfloat16(self.device), trainable
        try:
            model, self.layers = _read_model(folder, layers)
            if model.load_state_dict({name: torch.tensor(each) for name, each in tuned.items()}, False).unexpected_keys:
                raise ValueError("the tuned weights are not its own")
            dtype = torch.bfloat16 if self._bfloat16 and not trainable else torch.float32
            self.model = model.to(self.device, dtype).eval().requires_grad_(False)
            size = min(getattr(model.config, "max_position_embeddings", WINDOW + 2) - 2, WINDOW)  # RoBERTa keeps two
            self._cutter = Cutter(tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)), size)
            self.width = self.vectors(*self.groups(["a"], [(0, 1)])).shape[1]
        except Exception as error:  # each library and each architecture has its own ways to fail
            raise SeqbpError(f"cannot use the encoder in {printable(folder)}: {first_line(error)}") from error

    def groups(self, words: Sequence[str], sentences: Iterable[tuple[int, int]]) -> Iterator[Group]:
        """The input for some sentences, each (start, stop) in `words`."""
        padding = getattr(self.model.config, "pad_token_id", None) or 0
        limits = CPU_GROUPS if self.device.type == "cpu" else GPU_GROUPS
        return (padded(each, padding) for each in by_length(self._cutter.windows(words, sentences), *limits))

    def forward(self, group: Group) -> Any:
        """The vectors of the group's tokens, as a tensor."""
        pieces, mask, places, bounds = (
            torch.as_tensor(each, dtype=torch.int64, device=self.device)
            for each in (group.pieces, group.mask, group.places, group.bounds)
        )
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16 and self._trainable):
            states = self.model(input_ids=pieces, attention_mask=mask, output_hidden_states=True).hidden_states
        own = [states[layer].flatten(0, 1)[places].float() for layer in self.layers]
        mixed = torch.stack([functional.layer_norm(each, each.shape[1:]) for each in own]).mean(0)
        owners = torch.repeat_interleave(counts := bounds.diff(), output_size=len(places))
        sums = mixed.new_zeros(len(counts), mixed.shape[1]).index_add(0, owners, mixed)
        return torch.cat([sums / counts[:, None], mixed[bounds[1:] - 1]], 1)

    def vectors(self, group: Group) -> Array:
        with torch.no_grad():
            return self.forward(group).cpu().numpy()


def _read_model(folder: Path, layers: tuple[int, ...]) -> tuple[Any, tuple[int, ...]]:
    """Only as deep as its layers. transformers never sees the folder, so it can find no code or pickle there."""
    settings = json.loads((folder / CONFIG).read_bytes())
    if settings.get("model_type") not in transformers.CONFIG_MAPPING:
        raise ValueError(f"transformers has no model of type {settings.get('model_type')!r}, and seqbp runs no other")
    config = transformers.AutoConfig.for_model(**{name: each for name, each in settings.items() if _is_plain(name)})
    if config.is_encoder_decoder:
        raise ValueError("it is an encoder with a decoder; choose one such as FacebookAI/xlm-roberta-base")
    depth = min(config.num_hidden_layers, max(USUAL_DEPTH, 2 * config.num_hidden_layers // 3))
    layers = layers or tuple(sorted({max(depth * quarters // 4, 1) for quarters in (3, 4)}))
    config.num_hidden_layers, config.use_cache = min(max(layers), config.num_hidden_layers), False
    with _leaving_no_trace():
        model, report = transformers.MODEL_MAPPING[type(config)].from_pretrained(
            None,
            config=config,
            state_dict=safetensors.torch.load_file(folder / WEIGHTS),
            trust_remote_code=False,
            output_loading_info=True,
        )
    if missing := [name for name in report["missing_keys"] if "pooler" not in name]:
        raise ValueError(f"{WEIGHTS} lacks {min(missing)}")
    return model, layers


def _is_plain(setting: str) -> bool:
    return not (setting.startswith("_") or setting.endswith("_implementation") or setting in _OTHER_SOURCES)


@contextmanager
def _leaving_no_trace() -> Iterator[None]:
    """transformers reports the layers that are left out, and fills an unused pooler from the global generator."""
    log = transformers.utils.logging
    verbosity, has_bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        with torch.random.fork_rng([]):
            yield
    finally:
        log.set_verbosity(verbosity)
        if has_bars:
            log.enable_progress_bar()
