"""Many ranges as one array of indices."""

import numpy as np
from numpy.typing import NDArray


def ranges(starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    """range(start, start + length) for each pair, end to end."""
    ends = np.add.accumulate(lengths)
    return (starts - ends + lengths).repeat(lengths) + np.arange(ends[-1] if len(ends) else 0)
