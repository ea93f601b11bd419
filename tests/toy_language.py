"""A seeded treebank of an invented language, with agreement, ambiguous endings and multiword tokens."""

from itertools import product

import numpy as np

CASES = {"Nom": ("", "ok"), "Acc": ("at", "ok"), "Dat": ("ne", "okne"), "Gen": ("ne", "um")}  # singular, plural
NUMBERS = "Sing", "Plur"
_STEMS = ["".join(letters) for letters in product("bdfghklmprstvz", "aeiou", "lmnrs", "aiu", "bdgp")]
_CLASSES = {"NOUN": _STEMS[::29], "ADJ": _STEMS[5::211], "VERB": _STEMS[::29][:12] + _STEMS[7::173]}


def _stem(rng, upos):
    return _CLASSES[upos][int(len(_CLASSES[upos]) * rng.random() ** 3)]


def _phrase(rng, case):
    """Rows of (form, lemma, upos, xpos, feats). `Class` is not a universal feature."""
    number, stem = int(rng.integers(2)), _stem(rng, "NOUN")
    feats, ending, rows = f"Case={case}|Number={NUMBERS[number]}", CASES[case][number], []
    if case == "Dat":
        rows.append(("de", "de", "ADP", "S", "_"))
    if rng.random() < 0.5:
        rows.append(("le", "le", "DET", "D", f"Definite=Def|Number={NUMBERS[number]}"))
    if rng.random() < 0.4:
        adjective = _stem(rng, "ADJ")
        rows.append((f"{adjective}i{ending}", f"{adjective}i", "ADJ", "A", feats.replace("|", "|Degree=Pos|")))
    kind = "Soft" if stem[1] in "ei" else "Hard"
    return [*rows, (stem + ending, stem, "NOUN", f"N{case[0]}", feats.replace("|", f"|Class={kind}|"))]


def _clause(rng):
    stem, (tense, ending) = _stem(rng, "VERB"), [("Pres", ""), ("Past", "at")][rng.integers(2)]
    parts = [_phrase(rng, "Nom"), [(stem + ending, f"{stem}en", "VERB", "V", f"Tense={tense}")]]
    parts += [_phrase(rng, case) for case in ("Acc", "Dat", "Gen") if rng.random() < 0.45]
    if rng.random() < 0.3:
        rng.shuffle(parts)
    return [row for part in parts for row in part]


def conllu(sentences):
    """Each sentence is a list of (form, rows, misc) tokens. Its tree is a chain."""
    lines = []
    for tokens in sentences:
        count = 0
        for form, rows, misc in tokens:
            if len(rows) > 1:
                lines.append("\t".join([f"{count + 1}-{count + len(rows)}", form, *"_______", misc]))
            for row in rows:
                tree = str(count), "dep" if count else "root", "_"
                lines.append("\t".join([str(count := count + 1), *row, *tree, misc if len(rows) == 1 else "_"]))
        lines.append("")
    return "\n".join(lines) + "\n"


def treebank(count, seed=0):
    """CoNLL-U text. `de le` is written `du`, and a full stop is sometimes left out."""
    rng, sentences = np.random.default_rng(seed), []
    for _ in range(count):
        tokens = []
        for row in _clause(rng):
            if row[0] == "le" and tokens and tokens[-1][0] == "de":
                tokens[-1] = ["du", [*tokens[-1][1], row], "_"]
            else:
                tokens.append([row[0], [row], "_"])
        if rng.random() < 0.9:
            tokens[-1][2] = "SpaceAfter=No"
            tokens.append([".", [(".", ".", "PUNCT", "F", "_")], "_"])
        sentences.append(tokens)
    return conllu(sentences)


def with_cells(text, change, *columns):
    """The treebank with change(cell, line number) in each word's cell of these columns."""
    places = list(map(("id", "form", "lemma", "upos", "xpos", "feats").index, columns))
    rows = [line.split("\t") for line in text.split("\n")]
    for number, row in enumerate(rows, 1):
        for at in places if row[0].isdigit() else ():
            row[at] = change(row[at], number)
    return "\n".join(map("\t".join, rows))


def without(text, *columns):
    return with_cells(text, lambda *_: "_", *columns)
