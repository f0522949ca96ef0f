"""The options of every command that takes a study."""

from typing import Annotated, TypeAlias

import typer

import semblant
import semblant_studies
from semblant_cli import options

StudyName = Annotated[str, typer.Option("--study", metavar="NAME", help="The study.")]


class StudyOptions:
    Only: TypeAlias = Annotated[
        list[str] | None,
        typer.Option("--subject", metavar="NAME", help="Use only these subjects of the study."),
    ]
    Without: TypeAlias = Annotated[
        list[str] | None,
        typer.Option("--without", metavar="NAME", help="Leave these subjects out."),
    ]
    Who: TypeAlias = Annotated[
        str | None,
        typer.Option(metavar="EXPR", help='Only the subjects whose attributes pass: "age >= 18".'),
    ]
    Groups: TypeAlias = Annotated[
        int | None,
        typer.Option(
            "-k", metavar="N", min=1, help="How many groups. Default: what subjects usually made."
        ),
    ]
    Clusterer: TypeAlias = Annotated[
        str | None,
        typer.Option(
            metavar="SPEC",
            help="Such as factor-analysis or pair-group(linkage=sum). Default: pair-group.",
        ),
    ]

    def __init__(self, name: str | None, only: Only, without: Without, who: Who) -> None:
        """It refuses a choice of subjects that has no study."""
        options.only_with("--study", name, {"--subject": only, "--without": without, "--who": who})
        self._name = name
        self._subjects = {"only": only or (), "without": without or (), "who": who}

    def study(self, collection: "semblant.Collection") -> "semblant.Study | None":
        return None if self._name is None else self.get(collection)

    def get(self, collection: "semblant.Collection", everyone: bool = False) -> "semblant.Study":
        """As `study`, for a command that must have one."""
        name = self._name or ""
        return semblant_studies.study_of(collection, name, everyone=everyone, **self._subjects)
