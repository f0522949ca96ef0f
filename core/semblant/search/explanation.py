"""What each view had to do with a hit."""

from collections.abc import Sequence

import numpy as np

from semblant.scoring.examples import SearchQuery
from semblant.scoring.metric import Metric
from semblant.search.hits import Share
from semblant.storage.items import Item

_BACKGROUND = 16


def of(metric: Metric, query: SearchQuery, items: Sequence[Item]) -> dict[int, dict[str, Share]]:
    """By item number and view. The shares divide up a hit's lead over an unrelated picture."""
    numbers = np.array([item.number for item in items])
    measure = metric.measure(query.like)
    own = measure.to_items(numbers)
    leads = np.ones((1, len(items)))
    if metric.fuser:
        far = np.array(metric.fuser.fusion.far)
        if metric.fuser.fusion.far is None:
            others = measure.to_items(metric.scorers[0].view_models.reference[:_BACKGROUND])
            far = np.ma.masked_invalid(measure.normalised(others)).mean(axis=2, keepdims=True)
        lead = np.ma.masked_invalid(far - np.array(measure.normalised(own))).mean(axis=1).filled(0)
        # A hit with no lead in any view is shared out by the weights alone.
        leads = np.array(metric.weights)[:, None] * (lead.clip(0) + 1e-9)
    distances, shares = np.ma.masked_invalid(own).mean(axis=1), leads / leads.sum(axis=0)
    return {
        item.number: {
            scorer.stored.name: Share(float(distances[view, n]), float(shares[view, n]))
            for view, scorer in enumerate(metric.scorers)
            if distances[view, n] is not np.ma.masked
        }
        for n, item in enumerate(items)
    }
