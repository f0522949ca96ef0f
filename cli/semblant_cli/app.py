"""The `semblant` program: it gathers the commands that plugins register, and runs one."""

import atexit
import gc
import importlib.metadata
import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import typer

from semblant import PluginError, Registry, Report, SemblantError
from semblant.utils.extras import resolved
from semblant_cli import formats as printing
from semblant_cli import parsing, windows
from semblant_cli.terminal import Terminal, complain

Command = Callable[..., Report | None]
Formats = Mapping[str, Callable[[Any], str]]

_STORE_HELP = (
    "The store's folder. Default: $SEMBLANT_STORE, else the nearest .semblant from here up."
)
_SUMMARY = """Find pictures by likelihood, from a whole image or a part of one.

Start with "semblant demo", or with "semblant index FOLDER" and "semblant search IMAGE".
"""


class Commands:
    """`semblant.Commands`, on a Typer app. Typer is slow to set a command up, so it gets `only` one."""

    def __init__(self, registry: Registry, only: str | None = None) -> None:
        self.app = typer.Typer(
            cls=parsing.Group,
            help=_SUMMARY,
            no_args_is_help=True,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        )
        self.app.callback()(_options)
        self._registry, self._only = registry, only
        self._groups = {"": self.app}
        self._owners: dict[str, str] = {}
        self._started: set[str] = set()
        self._runs: dict[str, Callable[..., None]] = {}
        plugins = registry.implementations("register_commands")
        # The help lists `index` and `search` first.
        plugins.sort(key=lambda plugin: not plugin[0].startswith(f"{__package__}."))
        for self._owner, register in plugins:
            try:
                register(commands=self)
            except Exception as error:
                registry.problems.append(f"the commands of {self._owner} are left out: {error}")

    def __contains__(self, name: object) -> bool:
        return name in self._owners

    def group(self, name: str, summary: str) -> None:
        if name in self._started:
            return
        is_wanted = self._claim(name)
        self._started.add(name)
        if is_wanted:
            self._start_group(name, help=summary, no_args_is_help=True)

    def add(
        self,
        name: str,
        command: Command | str,
        formats: Formats | str | None = None,
        default_format: str = "table",
    ) -> None:
        if not self._claim(name):
            return
        group, _, last = name.rpartition(" ")
        if group not in self._groups:
            self._make_group_of_command(group)
        run, extra = (resolved(given, f"the command {name}") for given in (command, formats or {}))
        self._runs[name] = _wrapped(run, self._registry, extra, default_format)
        self._groups[group].command(last, cls=parsing.Command)(self._runs[name])

    def _start_group(self, name: str, **options: Any) -> None:
        self._groups[name] = typer.Typer(cls=parsing.Group, rich_markup_mode=None, **options)
        self.app.add_typer(self._groups[name], name=name)

    def _make_group_of_command(self, name: str) -> None:
        """The command still runs, when no second word follows it."""
        if name not in self._runs or " " in name:
            raise PluginError(f"there is no group {name!r}; start it with commands.group")
        self.app.registered_commands = [c for c in self.app.registered_commands if c.name != name]
        self._start_group(
            name,
            callback=self._runs[name],
            invoke_without_command=True,
            subcommand_metavar="[COMMAND]",
        )

    def _claim(self, name: str) -> bool:
        """Reserve a name for the current plugin, and say whether to set its command up."""
        if name in self._owners:
            raise PluginError(
                f"{self._owners[name]} and {self._owner} both register the command {name!r}; "
                "rename one or uninstall it"
            )
        self._owners[name] = self._owner
        return self._only in (None, name.partition(" ")[0])


def main() -> None:
    # Skip the last garbage collection, which is slow and frees nothing that exiting does not.
    atexit.register(gc.freeze)
    registry, asked = Registry(), next(iter(sys.argv[1:]), None)
    commands = Commands(registry, asked)
    app = commands.app if asked in commands else Commands(registry).app
    # Typer would expand every word as a pattern, that of --exclude too. `parsing` does it instead.
    app(prog_name="semblant", windows_expand_args=False)


def _wrapped(
    command: Command,
    registry: Registry,
    extra: Formats,
    default_format: str,
) -> Callable[..., None]:
    """`command` with `--store` and `--format`, its report printed and its errors made one line."""

    def run(*, _context: typer.Context, store: str | None, output: str, **arguments: Any) -> None:
        if below := _context.invoked_subcommand:
            for option in _context.command.params:
                source = _context.get_parameter_source(option.name or "")
                if source is not None and source.name == "COMMANDLINE":
                    raise typer.BadParameter(f"put it after {below}", param_hint=option.opts[0])
            return
        report = None
        try:
            with Terminal(registry, store) as terminal:
                report = command(terminal, **arguments)
            if terminal.ignored_store:
                complain("warning", "this command uses no store, so --store has no effect")
            if report is not None:
                printing.show(report, output, extra)
            elif output != default_format:
                complain("warning", "this command prints no result, so --format has no effect")
            if terminal.failure:
                raise SemblantError(terminal.failure)
        except SemblantError as error:
            # If there is a report, printing failed. A closed pipe, as after `| head`, is no error.
            if report is None or not windows.is_closed_pipe(error.__cause__):
                complain("error", str(error))
            raise typer.Exit(1) from None
        except MemoryError:
            complain("error", "out of memory; narrow the work with --within, or use fewer --jobs")
            raise typer.Exit(1) from None

    names: Any = Literal[*printing.FORMATS, *extra]
    listed = f"How to print the result: {', '.join([*printing.FORMATS, *extra])}."
    shared: dict[str, tuple[Any, Any]] = {
        "_context": (typer.Context, None),
        "store": (Annotated[str | None, typer.Option(metavar="DIR", help=_STORE_HELP)], None),
        "output": (
            Annotated[names, typer.Option("--format", metavar="NAME", help=listed)],
            default_format,
        ),
    }
    _, *parameters = inspect.signature(command, eval_str=True).parameters.values()
    if parameters and parameters[-1].kind == inspect.Parameter.VAR_KEYWORD:
        shared = {"switches": _switches, "terms": _terms}[parameters.pop().name](registry) | shared
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=hint, default=default)
        for name, (hint, default) in shared.items()
    ]
    run.__doc__ = command.__doc__
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _switches(registry: Registry) -> dict[str, tuple[Any, Any]]:
    """Plugins' options of `index`, each with its type and default."""
    return {
        s.name: (Annotated[bool | None, typer.Option(help=f"{s.summary} It is remembered.")], None)
        for s in registry.defaults.switches
    }


def _terms(registry: Registry) -> dict[str, tuple[Any, Any]]:
    """Plugins' options of `search`."""
    return {
        name: (Annotated[list[str] | None, typer.Option(metavar="WORDS", help=summary)], None)
        for name, summary in registry.defaults.term_options.items()
    }


def _print_version(asked: bool) -> None:
    if asked:
        sys.stdout.write(f"semblant {importlib.metadata.version('semblant')}\n")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass
