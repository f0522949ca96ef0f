"""One run of `duplicates`: exact copies by digest, near ones by a comparer, then edited versions."""

import itertools
import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime

from semblant.scoring.view_models import ViewModels
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.scope import Named
from semblant.utils.errors import InputError, some
from semblant.utils.reports import Progress, counted
from semblant.views import selection
from semblant.views.view import View
from semblant_duplicates import (
    candidates,
    crowds,
    grouping,
    keeping,
    members,
    planning,
    verdicts,
    versions,
)
from semblant_duplicates.candidates import Candidates, Pairs
from semblant_duplicates.comparer import Comparer
from semblant_duplicates.files import CHANGED, Files
from semblant_duplicates.grouping import Apart, Group, Grouping
from semblant_duplicates.holdings import Holdings
from semblant_duplicates.members import Member, Members
from semblant_duplicates.report import Copy, Duplicates, Origin
from semblant_duplicates.shots import Shots, raw_suffixes
from semblant_duplicates.surroundings import Surroundings

log = logging.getLogger("semblant.duplicates")


def find(
    snapshot: CollectionSnapshot,
    *,
    within: Named | None,
    where: str | None,
    against: Named | None,
    edited: bool,
    keep: Named,
    progress: Progress,
) -> Duplicates:
    if edited:
        versions.require_tracing(snapshot)
    comparer, view_models = _method(snapshot)
    chosen = members.gather(snapshot, within, where, against, view_models, progress)
    listed, files = chosen.listed, Files(snapshot.reader, comparer)
    rule = keeping.rule(keep, snapshot, listed)
    apart = verdicts.kept_apart(snapshot, (member.item for member in listed))
    for number, other in members.of_one_shot(listed, raw_suffixes(snapshot.reader)):
        apart.setdefault(number, set()).add(other)
    pairs, crowded, modelled = _likely(comparer, view_models, chosen, progress)
    involved = listed if edited else _involved(listed, pairs, across=against is not None)
    groups = _confirmed(involved, pairs, crowded, files, apart, progress)

    # Exact copies are confirmed by their bytes, even if they cannot be decoded.
    groups = [group for group in groups if group.members[1:] or not files.doubt(group.members[0])]
    confirmed = {member for group in groups if group.members[1:] for member in group.members}
    doubts = {m: doubt for m in involved if m not in confirmed and (doubt := files.doubt(m))}
    sure = {pair: d for pair, d in pairs.items() if comparer and d < comparer.certain}
    best, outdone = _merits(groups, files)
    embedded = {m.item.digest: files.facts(m) for m in _differing(groups)}
    shots = Shots(snapshot.reader)
    holdings = Holdings(confirmed, embedded, shots, snapshot)
    ordered = [
        keeping.fullest_first([m for m in group if m not in doubts], rule, best, holdings)
        + sorted((m for m in group if m in doubts), key=rule)
        for group in grouping.with_unconfirmed(groups, [*doubts], sure, apart)
    ]
    joined = [[group] for group in ordered]
    if edited:
        _warn_of_untraced(doubts)
        traced = list(versions.traced(snapshot, ordered, doubts, progress))
        confirmed |= {m for pair in traced if doubts.keys().isdisjoint(pair) for m in pair}
        joined = versions.joined(ordered, traced, apart)
    copies = [
        _copies(sorted(group, key=lambda own: (own[0] in doubts, rule(own[0]))), confirmed, doubts)
        for group in joined
        if sum(map(len, group)) > 1 and (against is None or _is_across(itertools.chain(*group)))
    ]
    origin = Origin(
        snapshot.workspace,
        snapshot.reader,
        {member.item.id: member.item for member in confirmed},
        embedded,
        best,
        outdone,
        Surroundings(snapshot, snapshot.reader.suffixes).links if copies else {},
        edited=edited,
        against=against is not None,
        outside=any(member.item.number < 0 for member in listed),
    )
    copies = planning.described(sorted(copies, key=lambda g: g[0].id), origin, snapshot, shots)
    unchecked = _unchecked(chosen, modelled, doubts, copies, comparer)
    return Duplicates(copies, origin, unchecked)


def _merits(groups: Sequence[Group], files: Files) -> tuple[set[str], dict[str, str]]:
    """The ids of those that are as good as their group's best, and what others still have over it."""
    likenesses = {m.item.id: files.compare(g.members[0], m) for g in groups for m in g.members}
    best = {name for name, found in likenesses.items() if found and not found.preference}
    return best, {name: found.lost for name, found in likenesses.items() if found and found.lost}


def _differing(groups: Sequence[Group]) -> Iterator[Member]:
    """One for each content, in the groups that have several."""
    for group in groups:
        if len(contents := {member.item.digest: member for member in group.members}) > 1:
            yield from contents.values()


def _unchecked(
    chosen: Members,
    modelled: Container[bytes],
    doubts: dict[Member, str],
    copies: Sequence[Sequence[Copy]],
    comparer: Comparer | None,
) -> int:
    """Warn of those whose copies may be missed, and count them. To compare nothing is an error."""
    unmodelled = [m for m in chosen.listed if m.item.digest not in modelled]
    bare = [m for m in unmodelled if not m.item.width]
    sides = Counter(m.is_against for m in chosen.listed), Counter(m.is_against for m in bare)
    if not copies and any(sides[0][side] == count for side, count in sides[1].items()):
        raise InputError(
            f"{counted(len(bare), 'item')} cannot be compared, as there are only vectors of them, of "
            "which no two are the very same; index their pictures, or see which are near each other "
            "with `semblant distances`"
        )
    if bare:
        log.warning(
            "only the very same vectors are sought of %s with no picture; index their pictures",
            counted(len(bare), "item"),
        )
    if lacking := len(unmodelled) - len(bare):
        remedy = (
            f"run `semblant index --view {comparer.view}`" if comparer else "install a comparer"
        )
        log.warning(
            "only exact copies are sought of %s; for near ones, %s",
            counted(lacking, "image"),
            remedy,
        )
    shown = {copy.id for group in copies for copy in group}
    if silent := [m for m in doubts if m.item.id not in shown and m.item.digest in modelled]:
        names = some(member.item.id for member in silent)
        log.warning(
            "copies of %s may be missed, as %s; run `semblant index`", names, doubts[silent[0]]
        )
    return len(unmodelled) + len(silent) + chosen.left_out


def _method(snapshot: CollectionSnapshot) -> tuple[Comparer | None, ViewModels | None]:
    """The default comparer, and the first view that it can work on."""
    registry = snapshot.registry
    if registry.defaults.comparer is None:
        return None, None
    comparer = registry.comparers.build(registry.defaults.comparer)
    family = View.parse(comparer.view, registry).family
    for stored in snapshot.manifest.visible_views:
        if stored.count and not selection.problem(snapshot, stored, registry):
            view_models = ViewModels(snapshot, stored, registry)
            if view_models.view.family == family:
                return comparer, view_models
    return comparer, None


def _likely(
    comparer: Comparer | None, view_models: ViewModels | None, chosen: Members, progress: Progress
) -> tuple[Pairs, list[list[bytes]], set[bytes]]:
    """The pairs that pass the screen, the crowds among them, and all that were screened."""
    if comparer is None or view_models is None:
        return {}, [], set()
    likely = Candidates(comparer, chosen.models(view_models))
    likely.seek(progress)
    return likely.pairs, crowds.find(likely, progress), {*likely.digests}


def _warn_of_untraced(doubts: dict[Member, str]) -> None:
    if doubts:
        log.warning(
            "edited versions of %s may be missed, as their files are away or have changed; bring "
            "them back, or run `semblant index`",
            some(member.item.id for member in doubts),
        )


def _is_across(group: Iterable[Member]) -> bool:
    return len({member.is_against for member in group}) > 1


def _involved(listed: Sequence[Member], pairs: Pairs, *, across: bool) -> list[Member]:
    """Those that may have a copy, and if `across`, one in the other set. No other file is read."""
    joined = {digest: digests[0] for digests in candidates.connected(pairs) for digest in digests}
    sets: dict[bytes, list[Member]] = {}
    for member in listed:
        sets.setdefault(joined.get(member.item.digest, member.item.digest), []).append(member)
    return [m for s in sets.values() if (_is_across(s) if across else len(s) > 1) for m in s]


def _confirmed(
    involved: Sequence[Member],
    pairs: Pairs,
    crowded: list[list[bytes]],
    files: Files,
    apart: Apart,
    progress: Progress,
) -> list[Group]:
    at_hand = [member for member in involved if not files.problem(member)]
    contents = {member.item.digest: member for member in at_hand}
    sketches = [
        crowds.sketches([contents[d] for d in crowd if d in contents], files, progress)
        for crowd in crowded
    ]
    linked = Grouping(at_hand, files, apart)
    linked.link(
        crowds.thinned({p: d for p, d in pairs.items() if contents.keys() >= {*p}}, crowded)
    )
    linked.link(pair for known in sketches for pair in crowds.closest(known, contents))
    while True:
        groups = linked.groups(progress)
        # Once its own copies are set aside, the best of a group has other neighbours.
        firsts = {group.members[0].item.digest for group in groups}
        if not linked.link(pair for known in sketches for pair in crowds.closest(known, firsts)):
            return groups


def _copies(
    group: Sequence[Sequence[Member]], confirmed: set[Member], doubts: dict[Member, str]
) -> list[Copy]:
    """A group is its versions, each of which is its copies."""
    intact = {m for m in itertools.chain(*group) if m.item.width and doubts.get(m) != CHANGED}
    digests = Counter(member.item.digest for member in intact)
    return [
        Copy(
            member.item.id,
            member.path,
            member.item.width,
            member.item.height,
            member.item.size,
            exact=member in intact and digests[member.item.digest] > 1,
            confirmed=member in confirmed,
            edited=place > 0,
            against=member.is_against,
            problem=doubts.get(member),
            modified=_as_date(member.item.modified),
        )
        for place, version in enumerate(group)
        for member in version
    ]


def _as_date(nanoseconds: int) -> str | None:
    return datetime.fromtimestamp(nanoseconds // 10**9).isoformat() if nanoseconds else None
