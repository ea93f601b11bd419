"""A junction tree's messages in both directions, kept whole for reading.

These are the steps of `collect` and `distribute`, in logs and without their rescaling.
"""

from seqbp._jit.policy import entry
from seqbp._jit.rows import Ragged, row
from seqbp.engine.semirings import LOG_SUM_PRODUCT, divide_by
from seqbp.graphs.exact.cliques import CliqueEdges


@entry
def fill_separators(edges: CliqueEdges, beliefs: Ragged, up: Ragged, down: Ragged) -> None:
    """Rows are cliques, padded to whole lanes. A clique's number is higher than its parent's."""
    parents = edges.tree.parents
    for clique in range(len(parents)):
        log_scale = edges.load(LOG_SUM_PRODUCT, clique, 0, row(beliefs, clique))
        divide_by(LOG_SUM_PRODUCT, row(beliefs, clique), -log_scale)  # puts the scale back
    for clique in range(len(parents) - 1, 0, -1):
        if parents[clique] >= 0:
            edges.send_up(LOG_SUM_PRODUCT, clique, row(beliefs, clique), row(up, clique), row(beliefs, parents[clique]))
    for at in range(len(up.values)):
        down.values[at] = up.values[at]
    for clique in range(len(parents)):
        if parents[clique] >= 0:
            belief, message = row(beliefs, clique), row(down, clique)
            edges.divide_out(LOG_SUM_PRODUCT, clique, row(beliefs, parents[clique]), message)
            edges.send_down(LOG_SUM_PRODUCT, clique, message, belief, belief)
