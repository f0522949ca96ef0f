"""How every command, a plugin's too, reads its words."""

import copy
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from semblant_cli import plain_values, windows


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if windows.ACTIVE:
            args = list(map(windows.with_home, args))
        _refuse_repeats(self, ctx, args)
        plain_values.let_through(self, ctx)
        return super().parse_args(ctx, args)

    def make_parser(self, ctx: Any) -> Any:
        parser = super().make_parser(ctx)
        if windows.ACTIVE:
            _expand_lists_of_files(parser, self)
        return parser


class Group(TyperGroup):
    """For a command that has others below it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_repeats(self, ctx, args)
        plain_values.let_through(self, ctx)
        return super().parse_args(ctx, args)


def _refuse_repeats(command: TyperCommand | TyperGroup, context: Any, words: list[str]) -> None:
    """Typer keeps only the last value of an option that takes one. Here each collects them all."""
    if context.resilient_parsing:
        return
    parser = command.make_parser(context)
    single = [
        copy.copy(option)
        for option in command.params
        if isinstance(option, TyperOption) and not (option.multiple or option.count)
    ]
    for option in single:
        option.multiple = True
        option.add_to_parser(parser, context)
    given = parser.parse_args(list(words))[0]
    for option in single:
        if len(set(given.get(option.name or "", ()))) > 1:
            raise typer.BadParameter(
                "it is given more than once, and takes one value; keep one",
                context,
                param_hint="/".join([*option.opts[:1], *option.secondary_opts]),
            )


def _expand_lists_of_files(parser: Any, command: TyperCommand) -> None:
    """Quotes never reach a program there, so a pattern is told by its place: never in an option."""
    parse = parser.parse_args

    def parse_args(args: list[str]) -> Any:
        given, *rest = parse(args)
        for p in command.params:
            if isinstance(p, TyperArgument) and p.nargs == -1 and given.get(p.name):
                given[p.name] = tuple(f for word in given[p.name] for f in windows.expanded(word))
        return given, *rest

    parser.parse_args = parse_args
