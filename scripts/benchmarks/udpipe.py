"""UDPipe 1 as `baselines.py` trains it. That takes many minutes, so each model is kept between runs."""

import time
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

from ufal import udpipe

FOLDER = Path(__file__).parents[2] / ".venv" / "udpipe"


def trained(treebank: Path, baselines: ModuleType) -> tuple[Any, float]:
    """The peer, and the seconds of processor time that its training took."""
    model, seconds, train = (
        FOLDER / f"{treebank.stem}.udpipe",
        FOLDER / f"{treebank.stem}.seconds",
        udpipe.Trainer.train,
    )

    def train_once(*arguments: Any) -> bytes:
        if not seconds.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            began = time.process_time()
            model.write_bytes(train(*arguments))
            seconds.write_text(str(time.process_time() - began))
        return model.read_bytes()

    with mock.patch.object(udpipe, "Trainer", mock.Mock(train=train_once)):
        return baselines.Udpipe(treebank.read_text("utf-8")), float(seconds.read_text())


def on_gold_tokens(peer: Any, conllu: str) -> str:
    return udpipe.Pipeline(peer.model, "conllu", "", "none", "conllu").process(conllu)
