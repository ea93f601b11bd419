"""The feature templates that new models get: add one here. A saved model carries its own."""

from seqbp.features.templates import NEIGHBOURS, kind_and_size, parts_of

_OWN = (
    "",
    "form[0]",
    "lower[0]",
    *(f"suffix{size}[0]" for size in range(1, 6)),
    *(f"prefix{size}[0]" for size in range(1, 5)),
    "shape1[0]",
    "shape3[0]",
    "length12[0]",
    "tags10[0]",
    "casings10[0] initial1[0]",
    "stem5[0] initial1[0]",
    "stem2[0] ending[0]",
    "tail5[0]",
    "seen1[0] suffix3[0]",
    "seen4[0] guess1[0]",
    "guess1[0]",
    "guess2[0]",
    "guess3[0]",
    "likely3[0]",
)
_ADJACENT = ("lower", "suffix2", "suffix3", "shape1", "guess1", "guess2", "likely3")
_FARTHER = ("lower", "likely1", "likely3")
_PAIRS = (
    "lower[-1] lower[0]",
    "lower[0] lower[+1]",
    *(f"lower[0] likely1[{offset:+}]" for offset in (-2, -1, 1, 2)),
    *(f"{own} lower[{offset:+}]" for own in ("likely3[0]", "suffix2[0]", "seen1[0] initial1[0]") for offset in (-1, 1)),
    "likely1[+1] likely1[+2]",
    "likely1[-2] likely1[-1]",
    "likely1[-1] likely1[+1]",
    # What a capital means depends on the capitals around it, and on how carefully the sentence is written.
    "initial1[-1] initial1[0] initial1[+1]",
    "seen1[0] shape1[0] initial1[-1]",
    "initial1[first] initial1[0] initial1[-1]",
    "initial1[first] initial1[0] likely2[0]",
    "shape1[last] shape1[0] initial1[-1]",
    "shape1[last] likely2[0] initial1[-1]",
)
_REMEMBERED = {"form", "lower", "seen", "tags", "casings", "guess", "likely"}

WORDS = (
    *_OWN,
    *(f"{attribute}[{offset:+}]" for attribute in _ADJACENT for offset in (-1, 1)),
    *(f"{attribute}[{offset:+}]" for attribute in _FARTHER for offset in (-2, 2)),
    *_PAIRS,
)
TREE = (
    "edge[0]",
    "side[0] edge[0]",
    "edge[0] lower[0]",
    "edge[0] likely3[0]",
    "edge[0] suffix2[0]",
    "edge[0] shape1[0]",
    "edge[0] edge[head]",
    "edge[0] lower[head]",
    "edge[0] likely1[head] likely1[0]",
    "edge[0] dependents[0]",
    "dependents[0] likely3[0]",
    "dependents[0] lower[0]",
    "side[0] lower[0]",
    "edge[-1] edge[0]",
    "edge[0] edge[+1]",
)


# For morphological features, which depend on what is inside the word more than on its neighbours.
MORPHOLOGY = (
    *("", "form[0]", "lower[0]", "shape1[0]", "length12[0]", "tags10[0]", "casings10[0] initial1[0]", "ending[0]"),
    *("stem2[0] ending[0]", "stem5[0]", "tail5[0]", "guess1[0]", "guess2[0]", "likely3[0]"),
    *(f"suffix{size}[0]" for size in range(1, 8)),
    *(f"inner{size}[0]" for size in range(1, 7)),
    *(f"prefix{size}[0]" for size in range(2, 6)),
    *(f"{name}[{offset:+}]" for name in ("lower", "suffix2", "suffix3", "guess1", "likely3") for offset in (-1, 1)),
    *(f"{name}[{offset:+}]" for name in ("lower", "likely1") for offset in (-2, 2)),
    *(
        f"{own}[0] {other}[{offset:+}]"
        for own in ("lower", "suffix2")
        for other in ("lower", "likely1")
        for offset in (-1, 1)
    ),
    *("likely3[0] lower[-1]", "likely3[0] lower[+1]", "suffix1[0] suffix1[+1]"),
)


def default_templates(
    columns: int, is_tree: bool, word_features: bool = True, morphology: bool = False
) -> tuple[str, ...]:
    of_words, for_input = (MORPHOLOGY, _beside_morphology) if morphology else (WORDS, _for_input)
    of_columns = [template for index in range(columns) for template in for_input(index)]
    return (*(of_words if word_features else ()), *of_columns, *(TREE if is_tree else ()))


def _beside_morphology(index: int) -> tuple[str, ...]:
    far_before, before, own, after, far_after = (f"input{index}[{at}]" for at in NEIGHBOURS[:5])
    spellings = (
        [f"{kind}{size}[0]" for kind in ("suffix", "inner") for size in range(1, 5)] if index == 0 else ["suffix2[0]"]
    )
    return (
        *(own, f"{before} {own}", f"{own} {after}", f"{far_before} {before} {own}", f"{own} {after} {far_after}"),
        *(f"{word} {own}" for word in ("lower[-1]", "lower[0]", "lower[+1]", *spellings)),
        *(f"lower[0] {before}", f"lower[0] {after}", f"suffix2[0] {after}"),
    )


def _for_input(index: int) -> tuple[str, ...]:
    """The templates of an extra input column."""
    window, words = ([f"{name}[{at}]" for at in NEIGHBOURS[:5]] for name in (f"input{index}", "lower"))
    return (
        *(" ".join(window[start : start + size]) for size in (1, 2, 3) for start in range(6 - size)),
        *(f"{words[word]} {window[other]}" for word, other in [(2, 2), (2, 1), (2, 3), (1, 2), (3, 2)]),
    )


def remembers_the_word(template: str) -> bool:
    """Whether a template reads which word this is, or what the lexicon knows of it."""
    return any(NEIGHBOURS[at] == "0" and kind_and_size(name)[0] in _REMEMBERED for at, name in parts_of(template))
