"""The feature templates that new models get. A saved model carries its own."""

_OWN = (
    "",
    "form[0]",
    "lower[0]",
    *(f"suffix{size}[0]" for size in range(1, 6)),
    *(f"prefix{size}[0]" for size in range(1, 5)),
    "shape1[0]",
    "tags10[0]",
    "casings10[0] initial[0]",
    "seen4[0] guess1[0]",
    "guess1[0]",
    "guess2[0]",
    "guess3[0]",
    "likely3[0]",
)
_ADJACENT = ("lower", "suffix2", "suffix3", "shape1", "tags10", "guess1", "guess2", "likely3")
_FARTHER = ("lower", "likely1", "likely3")
_PAIRS = (
    "lower[-1] lower[0]",
    "lower[0] lower[1]",
    "lower[0] likely1[1]",
    "lower[0] likely1[-1]",
    "likely3[0] lower[1]",
    "likely3[0] lower[-1]",
    "likely3[0] likely1[1]",
    "likely3[0] likely1[-1]",
    "likely1[1] likely1[2]",
    "likely1[-2] likely1[-1]",
    "likely1[-1] likely1[1]",
    "initial[-1] initial[0] initial[1]",
)

WORDS = (
    *_OWN,
    *(f"{attribute}[{offset}]" for attribute in _ADJACENT for offset in (-1, 1)),
    *(f"{attribute}[{offset}]" for attribute in _FARTHER for offset in (-2, 2)),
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
    "edge[0] edge[1]",
)


def for_input(index: int) -> tuple[str, ...]:
    """The templates of an extra input column."""
    name = f"input{index}"
    return (
        *(f"{name}[{offset}]" for offset in range(-2, 3)),
        *(f"{name}[{offset}] {name}[{offset + 1}]" for offset in range(-2, 2)),
        *(f"{name}[{offset - 1}] {name}[{offset}] {name}[{offset + 1}]" for offset in range(-1, 2)),
        *(f"lower[{word}] {name}[{other}]" for word, other in [(0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)]),
    )
