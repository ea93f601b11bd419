"""Draw docs/posterior.svg: the bundled model's posterior for one sentence, as a word-by-tag heat map."""

import argparse
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

import numpy as np

import seqbp

WORDS = ["Time", "flies", "like", "an", "arrow", "."]
OUTPUT = Path(__file__).parent.parent / "docs" / "posterior.svg"
SHOWN = 0.005  # anything less would be written as 0.00
LEFT, TOP, MARGIN, WIDTH, HEIGHT = 72, 40, 14, 62, 30  # the last two are a cell's
# It paints its own background, so it stays readable where the page's theme is not the browser's.
STYLE = """
svg { --page: #fff; --ink: #1c2430; --rule: #d8dee6; --empty: #f3f5f8; --full: #175caa; }
@media (prefers-color-scheme: dark) {
  svg { --page: #12161c; --ink: #e4e8ee; --rule: #303845; --empty: #1d232c; --full: #64a5f0; }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink, #1c2430); text-anchor: middle; }
.card { fill: var(--page, #fff); stroke: var(--rule, #d8dee6); }
.empty { fill: var(--empty, #f3f5f8); }
.full { fill: var(--full, #175caa); }
.word { font-size: 15px; font-weight: 600; text-anchor: end; }
.strong { fill: var(--page, #fff); font-weight: 600; }
"""


def cell(x: int, y: int, probability: float) -> Iterator[str]:
    box = f'x="{x + 1}" y="{y + 1}" width="{WIDTH - 2}" height="{HEIGHT - 2}" rx="4"'
    yield f'<rect class="empty" {box}/>'
    if probability >= SHOWN:
        yield f'<rect class="full" {box} opacity="{0.1 + 0.9 * probability:.2f}"/>'
        yield text(x + WIDTH // 2, y, f"{probability:.2f}", "strong" if probability > 0.65 else "")


def text(x: int, row_top: int, content: str, style: str = "") -> str:
    return f'<text class="{style}" x="{x}" y="{row_top + HEIGHT // 2 + 5}">{escape(content)}</text>'


def heat_map(words: Sequence[str], tags: Sequence[str], marginals: np.ndarray) -> Iterator[str]:
    # Tags are ordered by the word that likes them most, so the eye follows a diagonal.
    columns = sorted(
        np.flatnonzero(marginals.max(axis=0) >= SHOWN).tolist(), key=lambda tag: marginals[:, tag].argmax()
    )
    width, height = LEFT + WIDTH * len(columns) + MARGIN, TOP + HEIGHT * len(words) + MARGIN
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">'
    yield f"<title>The probability of each tag for each word of: {escape(' '.join(words))}</title>"
    yield f"<style>{STYLE}</style>"
    yield f'<rect class="card" x="0.5" y="0.5" width="{width - 1}" height="{height - 1}" rx="8"/>'
    for place, tag in enumerate(columns):
        yield text(LEFT + WIDTH * place + WIDTH // 2, TOP - HEIGHT, tags[tag])
    for row, word in enumerate(words):
        yield text(LEFT - 10, TOP + HEIGHT * row, word, "word")
        for place, tag in enumerate(columns):
            yield from cell(LEFT + WIDTH * place, TOP + HEIGHT * row, marginals[row, tag])
    yield "</svg>\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=OUTPUT, help="another file to write")
    output, tagger = parser.parse_args().output, seqbp.load("en")
    output.write_text("\n".join(heat_map(WORDS, tagger.tags, tagger.marginals(WORDS))), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
