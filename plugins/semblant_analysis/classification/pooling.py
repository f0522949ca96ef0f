from collections.abc import Sequence

import numpy as np

from semblant.scoring.scorer import Scorer
from semblant.utils import arrays
from semblant.utils.arrays import Arrays
from semblant.utils.errors import SpecError, blame

_ROWS_AT_ONCE = 4096


def pooled(scorer: Scorer, numbers: Sequence[int]) -> Arrays | None:
    """The statistics of all the items' samples together, as a block of one; None if there are none."""
    density = scorer.view.density
    if not density.can("pool"):
        raise SpecError(f"{scorer.stored.name} cannot pool images into a class; use another view")
    chunks = [numbers[n : n + _ROWS_AT_ONCE] for n in range(0, len(numbers), _ROWS_AT_ONCE)]
    blocks = (scorer.table.get(np.array(chunk)) for chunk in chunks)
    with blame(density):
        pools = [arrays.as_block(density.pool(rows)) for found, rows in blocks if len(found)]
        if len(pools) > 1:
            return arrays.as_block(density.pool(arrays.concatenate(pools)))
    return pools[0] if pools else None
