"""`Collection.duplicates`: exact copies by digest, near ones by a comparer, then edited versions."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain

import semblant
from semblant import Collection, CollectionSnapshot, InputError, Named, Scorer, View
from semblant.utils import parts
from semblant.utils.errors import some
from semblant.utils.reports import Progress, counted, quiet
from semblant_duplicates import embedded, planning, verdicts, versions
from semblant_duplicates.candidates import Candidates, connected
from semblant_duplicates.comparer import Comparer, Likeness
from semblant_duplicates.files import CHANGED, Files
from semblant_duplicates.grouping import Group, Grouping
from semblant_duplicates.holdings import Compared, Holding, holdings_of
from semblant_duplicates.members import Member, Members, Rule
from semblant_duplicates.report import Copy, Duplicates, Run
from semblant_duplicates.shots import Shots, raw_pairs
from semblant_duplicates.surroundings import Surroundings
from semblant_duplicates.vectors import NearVectors

log = logging.getLogger("semblant.duplicates")


def duplicates(
    collection: Collection,
    *,
    within: Named | None = None,
    where: str | None = None,
    against: Named | None = None,
    edited: bool = False,
    keep: Named = "best",
    progress: Progress = quiet,
) -> Duplicates:
    """Groups of copies, confirmed against their files, and with `edited` of other versions too.

    With `against`, only the groups that have members both in that set and outside it. `keep` is
    the rule for a group's first: best, largest, smallest, oldest, newest, shortest or a folder.
    """
    with collection.snapshot() as snapshot:
        # A tracer refuses now, before any file is compared.
        traced_in = [semblant.Tracer(snapshot).view] if edited else []
        reader, across = snapshot.reader, against is not None
        comparer, scorer = _method(snapshot)
        members = Members(snapshot, scorer)
        members.gather(within, where, against, progress)
        rule = members.rule(keep)
        apart = verdicts.kept_apart(snapshot, (member.item for member in members))
        for number, other in raw_pairs(members, reader):
            apart.setdefault(number, set()).add(other)

        # Likely pairs, from the stored models.
        candidates, certain = Candidates(), []
        if comparer:
            candidates.find(comparer, members.models(), progress)
            pairs = candidates.pairs
            certain = sorted(
                (p for p in pairs if pairs[p] < comparer.certain), key=pairs.__getitem__
            )
        vectors = NearVectors(snapshot, members, screened := {*candidates.digests})
        candidates.pairs |= vectors.pairs
        certain += vectors.likely
        involved = members if edited else _involved(members, candidates, across=across)

        # Groups, from the files.
        files, shots = Files(reader, comparer), Shots(reader)
        grouping = Grouping(files, apart, progress)
        groups = grouping.confirmed(involved, candidates)
        confirmed = {member for group in groups if group.members[1:] for member in group.members}
        doubts = {m: doubt for m in involved if m not in confirmed and (doubt := files.doubt(m))}
        compared = {c.item.id: c for group in groups for c in _compared(group, files, reader)}
        held = holdings_of((compared[member.item.id] for member in confirmed), shots, snapshot)
        ordered = [
            _in_order(group, rule, held, doubts)
            for group in grouping.with_unconfirmed(groups, doubts, certain)
        ]

        # Edited versions, from traces.
        traced = versions.traced(collection, ordered, doubts, progress) if edited else []
        confirmed |= {m for pair in traced if doubts.keys().isdisjoint(pair) for m in pair}
        copies = [
            _copies(sorted(group, key=lambda g: (g[0] in doubts, rule(g[0]))), confirmed, doubts)
            for group in versions.joined(ordered, traced, apart)
            if _may_be_group([*chain(*group)], across=across)
        ]

        pinned = Surroundings(snapshot).pinned if copies else {}
        compared = {member.item.id: compared[member.item.id] for member in confirmed}
        is_indexed = all(member.item.number >= 0 for member in members)
        run = Run(collection, reader, compared, pinned, edited, across, is_indexed)
        copies = planning.described(sorted(copies, key=lambda g: g[0].id), run, snapshot, shots)
    unchecked = _unmodelled(members, screened, vectors, comparer, is_empty=not copies)
    unchecked += _unread(doubts, screened, copies, edited=edited)
    views = [scorer.stored.name] if scorer and screened else []
    return Duplicates(copies, run, unchecked + members.left_out, views + traced_in + vectors.views)


def _method(snapshot: CollectionSnapshot) -> tuple[Comparer | None, Scorer | None]:
    """The default comparer, and the first view that it can work on."""
    registry = snapshot.registry
    if registry.defaults.comparer is None:
        return None, None
    comparer = registry.comparers.build(registry.defaults.comparer)
    family = View.parse(comparer.view, registry).family
    views = (view for view in snapshot.usable_views() if snapshot.view(view).family == family)
    return comparer, next(map(snapshot.scorer, views), None)


def _may_be_group(members: Sequence[Member], *, across: bool) -> bool:
    """The frames or pages of one file are no group, as a still shot gives many that are alike."""
    files = {(m.item.folder, parts.split(m.item.path)[0] or m.item.id) for m in members}
    return len({member.is_against for member in members} if across else files) > 1


def _involved(members: Members, candidates: Candidates, *, across: bool) -> list[Member]:
    """Those that may have a copy, and if `across`, one in the other set. No other file is read."""
    sets = connected(members, candidates.pairs)
    return [m for own in sets if _may_be_group(own, across=across) for m in own]


def _compared(group: Group, files: Files, reader: semblant.Reader) -> Iterator[Compared]:
    contents = {member.item.digest: member for member in group.members}
    # Exact copies hold the same, whatever it is.
    differing = contents.items() if len(contents) > 1 else ()
    facts = {digest: embedded.facts(files.data(m) or digest, reader) for digest, m in differing}
    for member in group.members:
        likeness = files.compare(group.members[0], member) or Likeness(1, preference=1)
        own = facts.get(member.item.digest, frozenset())
        yield Compared(member.item, member.path, own, not likeness.preference, likeness.lost)


def _in_order(
    group: Sequence[Member], rule: Rule, held: Mapping[str, Holding], doubts: Container[Member]
) -> list[Member]:
    """By the rule, then as they come. Of equal pictures, a real file that holds most is first."""
    ranks: dict[bytes, int] = {}

    def key(member: Member) -> tuple[object, ...]:
        if (own := held.get(member.item.id)) is None:
            return member in doubts, rule(member)
        rank = 0 if own.is_best else ranks.setdefault(member.item.digest, len(ranks) + 1)
        return False, rule(member), rank, bool(own.path and own.path.is_symlink()), -len(own.facts)

    return sorted(group, key=key)


def _copies(
    group: Sequence[Sequence[Member]], confirmed: Container[Member], doubts: Mapping[Member, str]
) -> list[Copy]:
    """A group is a list of versions, each of which is a list of copies."""
    intact = {m for m in chain(*group) if m.item.width and doubts.get(m) != CHANGED}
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


def _unmodelled(
    members: Members,
    screened: set[bytes],
    vectors: NearVectors,
    comparer: Comparer | None,
    *,
    is_empty: bool,
) -> int:
    """Warn of those that have no model to screen, and count them. To compare nothing is an error."""
    unmodelled = [
        member
        for member in members
        if member.item.digest not in screened
        and (member.item.width or member.item.digest not in vectors.covered)
    ]
    bare = Counter(member.is_against for member in unmodelled if not member.item.width)
    is_side_bare = bare.items() & Counter(member.is_against for member in members).items()
    if is_empty and is_side_bare and not vectors.views:
        raise InputError(
            f"{counted(bare.total(), 'item')} cannot be compared, as there are only vectors of them, in "
            "views that the others lack; index their pictures, or add vectors for the others"
        )
    if bare:
        message = "copies of %s with no picture are sought only by vectors; index their pictures"
        log.warning(message, counted(bare.total(), "item"))
    if lacking := len(unmodelled) - bare.total():
        sought = "copies with near vectors" if vectors.views else "exact copies"
        message = f"only {sought} are sought of %s; for all near ones, %s"
        remedy = (
            f"run `semblant index --view {comparer.view}`" if comparer else "install a comparer"
        )
        log.warning(message, counted(lacking, "image"), remedy)
    return len(unmodelled)


def _unread(
    doubts: Mapping[Member, str],
    screened: set[bytes],
    copies: Iterable[list[Copy]],
    *,
    edited: bool,
) -> int:
    """Warn of those whose files could not be compared, and count those that no group shows."""
    if edited and doubts:
        log.warning(
            "edited versions of %s may be missed, as their files are away or have changed; bring "
            "them back, or run `semblant index`",
            some(member.item.id for member in doubts),
        )
    shown = {copy.id for copy in chain(*copies)}
    if hidden := [m for m in doubts if m.item.id not in shown and m.item.digest in screened]:
        message = "copies of %s may be missed, as %s; run `semblant index`"
        log.warning(message, some(member.item.id for member in hidden), doubts[hidden[0]])
    return len(hidden)
