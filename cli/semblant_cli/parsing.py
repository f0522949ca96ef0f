"""Checking and expanding every command's arguments, before Typer parses them."""

import itertools
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from semblant_cli import windows


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        positional = _check_options(self, ctx, args)
        if windows.ACTIVE:
            args = _expanded(self, list(map(windows.with_home, args)), positional)
        return super().parse_args(ctx, args)


class Group(TyperGroup):
    """For a command that has others below it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        own = itertools.takewhile(lambda word: word not in self.list_commands(ctx), args)
        _check_options(self, ctx, list(own))
        return super().parse_args(ctx, args)


def _check_options(command: TyperCommand | TyperGroup, context: Any, words: list[str]) -> list[int]:
    """Refuse two values for an option, as Typer would drop one. Give the arguments' places."""
    options = {
        spelling: option
        for option in command.params
        if isinstance(option, TyperOption)
        for spelling in (*option.opts, *option.secondary_opts)
    }
    given: dict[str | None, object] = {}
    positional, rest = [], iter(enumerate(words))
    for place, word in rest:
        spelling, attached = _split(word)
        if word == "--":
            positional += [place for place, _ in rest]
        elif (option := options.get(spelling)) is None:
            positional.append(place)
        elif not option.count:
            count = 0 if option.is_flag else max(0, option.nargs - len(attached))
            values = attached + [value for _, value in itertools.islice(rest, count)]
            value = spelling in option.secondary_opts, values
            is_repeated = given.setdefault(option.name, value) != value and not option.multiple
            if is_repeated and not context.resilient_parsing:
                raise typer.BadParameter(
                    "it is given more than once, and takes one value; keep one",
                    context,
                    param_hint="/".join([*option.opts[:1], *option.secondary_opts]),
                )
    return positional


def _split(word: str) -> tuple[str, list[str]]:
    """An option's spelling, and the value attached to it as in `--view=a` or `-k2`."""
    if word.startswith("--"):
        spelling, *attached = word.split("=", 1)
        return spelling, attached
    return word[:2], [word[2:]] if word[2:] else []


def _expanded(command: TyperCommand, words: list[str], positional: list[int]) -> list[str]:
    """Quotes never reach a program on Windows, so only a list of arguments holds patterns."""
    counts = [p.nargs for p in command.params if isinstance(p, TyperArgument)]
    if -1 not in counts:
        return words
    before, after = counts[: counts.index(-1)], counts[counts.index(-1) + 1 :]
    listed = set(positional[sum(before) : len(positional) - sum(after)])
    return [
        name
        for place, word in enumerate(words)
        for name in (windows.expanded(word) if place in listed else [word])
    ]
