"""What each view had to do with a hit."""

from collections.abc import Sequence

import numpy as np

from semblant import Item, Metric, SearchQuery, Share

_BACKGROUND = 16


def of(metric: Metric, query: SearchQuery, items: Sequence[Item]) -> dict[int, dict[str, Share]]:
    """By item number and view. The shares divide up a hit's lead over an unrelated picture."""
    numbers = np.array([item.number for item in items])
    encoded = metric.encode(query.like)
    own = metric.by_view(encoded, numbers)
    leads = np.ones((1, len(items)))
    if metric.fusion:
        far = np.array(metric.fusion.far)
        if metric.fusion.far is None:
            others = metric.by_view(encoded, metric.scorers[0].reference[:_BACKGROUND])
            far = np.ma.masked_invalid(metric.normalised(encoded, others)).mean(2, keepdims=True)
        lead = np.ma.masked_invalid(far - metric.normalised(encoded, own)).mean(axis=1).filled(0)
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
