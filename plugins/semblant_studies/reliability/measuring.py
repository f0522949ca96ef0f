"""From a study to its `Agreement`."""

import numpy as np

from semblant import Registry
from semblant.utils.arguments import check_text, check_whole
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, quiet
from semblant_studies.reliability import groups
from semblant_studies.reliability.panel import Panel
from semblant_studies.reliability.ratings import Raters
from semblant_studies.reliability.report import Agreement
from semblant_studies.reliability.sorts import Sorters
from semblant_studies.reliability.triplets import Choosers, Voters
from semblant_studies.statistics import why_no_interval
from semblant_studies.study import Study

DEFAULT_MEASURE = "kappa"
_SHUFFLES = 999


def agreement(
    study: Study,
    *,
    measure: str = DEFAULT_MEASURE,
    by: str | None = None,
    seed: int = 0,
    registry: Registry | None = None,
    progress: Progress = quiet,
) -> Agreement:
    """How far each two subjects agree, who stands out, and the noise ceiling.

    `measure` compares sorts. Ratings are compared by Pearson's r, and triplets by how often the
    answer is the same. `by` is an attribute, whose groups are tested for a difference.
    """
    check_text(by, "the attribute")
    check_whole(seed, "the seed", 0)
    panel = panel_of(study, measure, registry or Registry(), seed, progress)
    if (mean := panel.mean()) is None:
        raise InputError(
            f"no two subjects of {study.name} have judged enough of the same items to compare; "
            "import more of it"
        )
    random = np.random.default_rng(seed)
    interval, p = panel.interval(random), panel.p(random, _SHUFFLES)
    contrast = None if by is None else groups.contrast(study, by, panel.matrix, random)
    absent = {}
    if interval[0] is None:
        absent["interval"] = why_no_interval(*panel.compared())
    if p is None:
        absent["p"] = "There is no p, since no shuffle of so few judgements could be significant."
    if contrast and contrast.p is None:
        absent["p_between"] = (
            "The groups have no p, since no shuffle of these subjects could be significant."
        )
    s, expected = panel.matrices[:2] if isinstance(panel, Sorters) else (None, None)
    return Agreement(
        subjects=study.subjects,
        items=len(study.items),
        measure=panel.measure,
        s=s,
        expected=expected,
        matrix=panel.matrix,
        interval=interval,
        p=p,
        with_consensus=panel.with_consensus[0],
        mean=mean,
        chance=panel.chance,
        ceiling=panel.ceiling(),
        contrast=contrast,
        left_out=study.left_out,
        absent=absent,
    )


def panel_of(
    study: Study, measure: str, registry: Registry, seed: int, progress: Progress
) -> Panel:
    if study.kind == "sorts":
        return Sorters(study, measure, registry, seed, progress)
    panel: Panel
    if study.has_ratings:
        panel = Raters(study)
    else:
        panel = Voters(study) if len(study.subjects) == 1 else Choosers(study)
    if measure not in (DEFAULT_MEASURE, panel.measure):
        raise InputError(
            f"{study.name} holds {study.kind}, whose measure is {panel.measure}; leave out --measure"
        )
    return panel
