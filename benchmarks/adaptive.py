"""Asking where the model is least sure, against asking at random, with simulated subjects.

They come in waves. An embedding of all earlier answers chooses for each wave, and is then scored
on held-out triplets. The first wave is random in both arms.
"""

import csv
import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

import semblant
from benchmarks.common import at_most, data, table
from semblant import Array
from semblant_studies.web.designs import adaptive, balanced
from semblant_studies.web.designs.embedding import Embedding
from semblant_studies.web.plans import KINDS, Task

# The method and its constants were chosen on seeds under 10.
SEEDS = range(100, 110)
WAVES, AT_ONCE = 10, 5
TRIALS = 100
BATCH, GROUPS = 20, 5


@dataclass(frozen=True)
class Population:
    count: int
    offer: Callable[[int], Array]
    """Trials of some width that can be asked, in random order."""
    answer: Callable[[Task, Array], list[tuple[object, ...]]]
    """One more subject's judgements of some trials, or of a batch."""
    held_out: Array
    """Triplets with the nearer picture in the middle."""


def materials(random: np.random.Generator) -> Population:
    """An answer is a real vote, drawn from those that the triplet got, so only those are asked."""
    count, asked, votes, held_out = _votes()
    shares = {
        tuple(trial): own[0] / sum(own) for trial, own in zip(asked.tolist(), votes, strict=True)
    }

    def answer(task: Task, trials: Array) -> list[tuple[object, ...]]:
        is_first = random.random(len(trials)) < [shares[tuple(t)] for t in trials.tolist()]
        return [*map(tuple, _ordered(trials, is_first))]

    return Population(
        count,
        lambda _: random.choice(asked, adaptive.CANDIDATE_TRIALS, replace=False),
        answer,
        held_out,
    )


def objects(random: np.random.Generator) -> Population:
    """A subject follows one of eight people's matrices. The other eight's mean is held out."""
    askable, others = np.split(random.permutation(_matrices()), 2)
    mean = others.mean(axis=0)
    triplets = balanced.trials(len(mean), 3, 5000, random)

    def answer(task: Task, trials: Array) -> list[tuple[object, ...]]:
        own = random.choice(askable)
        if task == "sort":
            tree = hierarchy.linkage(
                squareform(own[np.ix_(trials, trials)], checks=False), "average"
            )
            return [*zip(trials, hierarchy.fcluster(tree, GROUPS, "maxclust"), strict=True)]
        if task == "rating":
            return [(a, b, np.ceil(7 * (1 - own[a, b]))) for a, b in trials]
        if task == "triplet":
            return [*map(tuple, _by_distance(trials, own))]
        turns = ([(a, b, c), (b, c, a), (c, a, b)] for a, b, c in trials)
        closest = (min(each, key=lambda turn: own[turn[:2]]) for each in turns)
        return [both for a, b, odd in closest for both in ((a, b, odd), (b, a, odd))]

    def offer(width: int) -> Array:
        return balanced.trials(len(mean), width, adaptive.CANDIDATE_TRIALS, random)

    return Population(len(mean), offer, answer, _by_distance(triplets, mean))


def run() -> None:
    rows = []
    for source, task in [(materials, "triplet"), *((objects, task) for task in KINDS)]:
        curves = np.array(
            [[accuracies(source, task, arm, seed) for arm in (False, True)] for seed in SEEDS]
        )
        at_random, chosen = curves.mean(axis=0)
        share = share_needed(at_random, chosen)
        redrawn = np.random.default_rng(0).choice(curves, (1000, len(curves))).mean(axis=1)
        shares = [share_needed(*pair) for pair in redrawn]
        interval = np.quantile(shares, [0.025, 0.975], method="nearest")
        figures = [at_random[WAVES // 2 - 1], at_random[-1], chosen[-1], _shown(share)]
        verdict = [" to ".join(map(_shown, interval)), at_most(share, 0.75)]
        rows.append([source.__name__, task, *figures, *verdict])
    arms = ["Random, halfway", "Random", "Adaptive"]
    table(
        f"Held-out accuracy after {WAVES * AT_ONCE} simulated subjects, and the answers needed",
        ["Subjects from", "Task", *arms, "Share of the answers", "95% interval", "As the default"],
        rows,
    )


def accuracies(
    source: Callable[[np.random.Generator], Population], task: Task, is_adaptive: bool, seed: int
) -> list[float]:
    """After each wave."""
    random = np.random.default_rng(seed)
    people, model, given, records, found = source(random), None, [], [], []
    for _ in range(WAVES):
        answered = len(given)
        for _ in range(AT_ONCE):
            chooser = model if is_adaptive else None
            given.append(_ask(people, task, chooser, given, given[answered:], random))
            records += [(len(given), *said) for said in people.answer(task, given[-1])]
        study = semblant.Study.of("simulated", KINDS[task], records)
        model = Embedding(people.count, study.judgements(), np.array(study.items))
        found.append(float(np.mean(model.log_odds(people.held_out) > 0)))
    return found


def share_needed(at_random: Array, chosen: Array) -> float:
    """The ratio of the waves that each needs for the accuracies of the later random ones."""
    waves, goals = np.arange(1, WAVES + 1), at_random[WAVES // 2 :]
    theirs, ours = (
        np.interp(goals, *_records(curve, waves), right=np.inf).sum()
        for curve in (at_random, chosen)
    )
    return float(ours / theirs)


def _shown(share: float) -> str:
    """It is infinite if the adaptive runs ended below an accuracy of the random ones."""
    return f"{share:.2f}" if np.isfinite(share) else "over 1"


def _records(curve: Array, waves: Array) -> tuple[Array, Array]:
    """The accuracies that were the best so far, and when each was first reached."""
    best, firsts = np.unique(np.maximum.accumulate(curve), return_index=True)
    return best, waves[firsts]


def _ask(
    people: Population,
    task: Task,
    model: Embedding | None,
    given: list[Array],
    pending: list[Array],
    random: np.random.Generator,
) -> Array:
    if task == "sort":
        count = adaptive.CANDIDATE_BATCHES if model else 1
        batches = [balanced.batch(people.count, BATCH, given, random) for _ in range(count)]
        return np.array(adaptive.batch(model, batches, pending) if model else batches[0])
    offered = people.offer(2 if task == "rating" else 3)
    if not model:
        return offered[:TRIALS]
    return adaptive.trials(model, offered, TRIALS, np.concatenate([offered[:0], *pending]))


def _ordered(triplets: Array, is_first: Array) -> Array:
    return np.where(is_first[:, None], triplets, triplets[:, [0, 2, 1]])


def _by_distance(triplets: Array, distances: Array) -> Array:
    reference, first, second = triplets.T
    return _ordered(triplets, distances[reference, first] < distances[reference, second])


@functools.cache
def _votes() -> tuple[int, Array, Array, Array]:
    """The number of materials, the training triplets with their votes, and the test's majorities."""
    names: dict[str, int] = {}

    def read(name: str) -> tuple[Array, Array]:
        _, *lines = csv.reader(data(f"triplets/materials/{name}.csv").read_text().splitlines())
        triplets = [[names.setdefault(item, len(names)) for item in line[:3]] for line in lines]
        return np.array(triplets), np.array([line[3:] for line in lines], int)

    (asked, votes), (tested, verdicts) = read("train"), read("test")
    lead = verdicts[:, 0] - verdicts[:, 1]
    return len(names), asked, votes, _ordered(tested, lead > 0)[lead != 0]


@functools.cache
def _matrices() -> Array:
    """Each person's dissimilarities, as their ranks from 0 to 1."""
    files = sorted(data("ratings/objects/subjects").glob("*.csv"))
    matrices = [np.genfromtxt(file, delimiter=",")[1:, 1:] for file in files]
    pairs = np.array([squareform(matrix, checks=False) for matrix in matrices])
    return np.array([*map(squareform, (stats.rankdata(pairs, axis=1) - 0.5) / pairs.shape[1])])
