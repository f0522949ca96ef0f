"""People's judgements: importing them, their agreement, and evaluating and learning by them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import lazy_loader

import semblant
from semblant import Commands, Hooks, Methods, Registrar, hookimpl, kindspec
from semblant.utils.reports import Row

if TYPE_CHECKING:
    from semblant_web import Pages

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


class Kinds:
    @kindspec("study-reader", checks=f"{__name__}.reading.conformance:check")
    def register_study_readers(self, study_readers: Registrar) -> None:
        """Add layouts and programs' exports that `sorts import` reads."""


@hookimpl
def register_hooks(hooks: Hooks) -> None:
    hooks.add(Kinds)


@hookimpl
def register_study_readers(study_readers: Registrar) -> None:
    for name, target in {
        "meadows-arrangements": "meadows:Arrangements",
        "unnamed-matrices": "arrays:UnnamedMatrices",
        "meadows-annotations": "meadows:Annotations",
        "jspsych": "jspsych:JsPsych",
        "psychopy": "psychopy:PsychoPy",
        "qualtrics": "qualtrics:Qualtrics",
        "named-matrix": "matrix:NamedMatrix",
        "long-triplets": "triplets:Triplets",
        "long-ratings": "ratings:LongRatings",
        "long-sorts": "long:LongSorts",
        "wide-sorts": "wide:WideSorts",
        "sorted-folders": "folders:SortedFolders",
    }.items():
        study_readers.add(name, f"{__name__}.reading.{target}")


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add_property("studies", f"{__name__}.studies:Studies")
    methods.add("evaluate_study", f"{__name__}.evaluation.evaluate:evaluate_study")
    methods.add("learn", f"{__name__}.learning.training:learn")
    methods.add("explain_view", f"{__name__}.learning.explaining:explain_view")
    methods.add("export_view", f"{__name__}.learning.exchange:export_view")
    methods.add("import_view", f"{__name__}.learning.exchange:import_view")


@hookimpl
def register_commands(commands: Commands) -> None:
    commands.add("learn", f"{__name__}.commands.views:learn")
    commands.group("sorts", "Keep and compare people's sorts, ratings and triplets.")
    commands.add("sorts import", f"{__name__}.commands.sorts:import_")
    commands.add("sorts export", f"{__name__}.commands.sorts:export", default_format="csv")
    commands.add("sorts list", f"{__name__}.commands.sorts:list_")
    commands.add("sorts subjects", f"{__name__}.commands.sorts:subjects")
    commands.add("sorts attributes", f"{__name__}.commands.sorts:attributes")
    commands.add("sorts remove", f"{__name__}.commands.sorts:remove")
    commands.add("sorts agreement", f"{__name__}.commands.sorts:agreement")
    commands.add("sorts settling", f"{__name__}.commands.sorts:settling")
    commands.group("views", "Look into learned views, and move them between collections.")
    commands.add("views explain", f"{__name__}.commands.views:explain")
    commands.add("views export", f"{__name__}.commands.views:export")
    commands.add("views import", f"{__name__}.commands.views:import_")


@hookimpl(optionalhook=True)
def register_pages(pages: "Pages") -> None:
    from semblant_studies.web import register

    register(pages)


@hookimpl
def find_faults(snapshot: "semblant.CollectionSnapshot") -> "Iterable[semblant.Fault]":
    from semblant_studies import persistence

    return persistence.faults(snapshot)


@hookimpl
def describe_collection(snapshot: "semblant.CollectionSnapshot") -> dict[str, list[Row]]:
    from semblant_studies import studies

    return {"studies": studies.listed(snapshot)}
