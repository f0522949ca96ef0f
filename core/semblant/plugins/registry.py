"""Loading plugins, and keeping what they register."""

from __future__ import annotations

import contextlib
import copy
import importlib.metadata
import os
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import EntryPoint
from typing import TYPE_CHECKING, Any

import pluggy

from semblant import hooks
from semblant.components.defaults import Defaults
from semblant.plugins.catalogue import Catalogue, Registrar, Registration
from semblant.plugins.methods import Member, Methods
from semblant.utils.errors import MissingMemberError, PluginError, SemblantError, choices

if TYPE_CHECKING:
    import semblant

GROUP = "semblant"
"""The entry-point group, and the name of the distribution that bundles our own plugins."""
_COMPONENTS = ("builtins", "lmdb")


class Hooks:
    """What `register_hooks` is handed."""

    def __init__(self, manager: pluggy.PluginManager, kinds: dict[str, Catalogue[Any]]) -> None:
        self._manager, self._kinds = manager, kinds

    def add(self, namespace: Any) -> None:
        """Declare the functions of a module or class that are marked `hookspec` or `kindspec`."""
        self._manager.add_hookspecs(namespace)
        for name, spec in vars(namespace).items():
            if name.startswith("register_") and hasattr(spec, "kind"):
                self._kinds[name.removeprefix("register_")] = Catalogue(spec.kind, spec.checks)


class Registry:
    """What the installed plugins register, and any `plugins` given.

    An installed plugin that is broken is left out and listed in `problems`. One that is given
    here, or to `add`, raises PluginError. `disabled` names entry points to leave out, by default
    those in $SEMBLANT_DISABLE. With `installed=False`, the only components are the built-in stages
    of a search, and no other package's plugin is loaded.
    """

    extractors: Catalogue[semblant.Extractor]
    densities: Catalogue[semblant.Density]
    criteria: Catalogue[semblant.Criterion]
    first_stages: Catalogue[semblant.FirstStage]
    fusions: Catalogue[semblant.Fusion]
    feedback: Catalogue[semblant.Feedback]
    rerankers: Catalogue[semblant.Reranker]
    promoters: Catalogue[semblant.Promoter]
    stores: Catalogue[semblant.Store]
    sources: Catalogue[semblant.Source]
    decoders: Catalogue[semblant.Decoder]
    annotators: Catalogue[semblant.Annotator]

    def __init__(
        self,
        plugins: Iterable[object] = (),
        *,
        installed: bool = True,
        disabled: str | Iterable[str] | None = None,
    ) -> None:
        disabled = os.environ.get("SEMBLANT_DISABLE", "") if disabled is None else disabled
        self.disabled = frozenset(
            disabled.replace(",", " ").split() if isinstance(disabled, str) else disabled
        )
        self.problems: list[str] = []
        self.defaults = Defaults()
        self.members: dict[tuple[str, str], Member] = {}
        self._catalogues: dict[str, Catalogue[Any]] = {}
        self._owners: dict[str, str] = {}
        self._manager = pluggy.PluginManager(GROUP)
        self._hooks = Hooks(self._manager, self._catalogues)
        self._hooks.add(hooks.Specifications)
        # All hooks are declared first, so that plugins need no order among themselves.
        found = self._declare_installed(every=installed)
        given = [(plugin, self._declare(plugin, _name_of(plugin))) for plugin in plugins]
        for point, plugin, key in found:
            with self._noting_problems(point):
                self._register(plugin, key)
        for plugin, key in given:
            self._register(plugin, key)

    def __getattr__(self, name: str) -> Catalogue[Any]:
        """Each kind's catalogue, under the name that its hook and that hook's argument carry."""
        if name not in (catalogues := vars(self).get("_catalogues", {})):
            raise MissingMemberError(f"no plugin declares {name}; install or enable one that does")
        catalogue: Catalogue[Any] = catalogues[name]
        return catalogue

    def catalogues(self) -> dict[str, Catalogue[Any]]:
        return dict(self._catalogues)

    def implementations(self, hook: str) -> list[tuple[str, Callable[..., Any]]]:
        """Each plugin's name and its function for a hook, in the order of loading."""
        found = getattr(self._manager.hook, hook).get_hookimpls()
        return [(self._owners[each.plugin_name], _by_keyword(each)) for each in found]

    def provider(self, hook: str, feature: str) -> Callable[..., Any]:
        """The last plugin's function for a hook, without which `feature` is refused."""
        if not (found := self.implementations(hook)):
            raise PluginError(f"no plugin reads {feature}; install or enable one that does")
        return found[-1][1]

    def densities_for(self, extractor: semblant.Extractor) -> list[str]:
        """The densities that, with their default settings, can take an extractor's samples."""
        working = []
        for name in self.densities.names():
            with contextlib.suppress(SemblantError):
                self.densities.build(name).adapt(extractor.domain)
                working.append(name)
        return working

    def criterion_for(
        self, name: str, density: type[semblant.Density], family: str
    ) -> Registration[semblant.Criterion] | None:
        """The criterion called `name` as it is written for a density, if it works on that."""
        entries = {entry.family: entry for entry in self.criteria.named(name)}
        if family in entries:
            return entries[family]
        fallback = entries.get(None)
        return fallback if fallback and fallback.load().accepts(density) else None

    def versions(self) -> dict[str, str | None]:
        """Each plugin's package version, or None for one that no package installs."""
        installed = {
            p.module: p.dist.version for points in entry_points() for p in points if p.dist
        }
        return {owner: installed.get(owner) for owner in self._owners.values()}

    def add(self, plugin: object, name: str | None = None) -> None:
        """Register all that a module or an object provides through its hooks, or none of it."""
        self._register(plugin, self._declare(plugin, name or _name_of(plugin)))

    def _declare_installed(self, *, every: bool) -> list[tuple[EntryPoint, object, str]]:
        own, others = entry_points()
        points = [*own, *others]
        for name in sorted(self.disabled - (names := {point.name for point in points})):
            self.problems.append(f"there is no plugin {name!r} to disable; {choices(name, names)}")
        if not every:
            points = [point for point in own if point.name not in _COMPONENTS]
        declared = []
        for point in (point for point in points if point.name not in self.disabled):
            with self._noting_problems(point):
                plugin = point.load()
                declared.append((point, plugin, self._declare(plugin, point.module)))
        return declared

    @contextlib.contextmanager
    def _noting_problems(self, point: EntryPoint) -> Iterator[None]:
        try:
            yield
        except PluginError as error:
            self.problems.append(str(error))
        except Exception as error:
            self.problems.append(
                f"the plugin {point.module} cannot be loaded ({error!r}); mend or uninstall it"
            )

    def _declare(self, plugin: object, owner: str) -> str:
        """Take in the plugin and the hooks that it declares. Give its key, as names may repeat."""
        key = owner if owner not in self._owners else f"{owner} {id(plugin)}"
        try:
            self._manager.register(plugin, key)
        except (pluggy.PluginValidationError, ValueError) as error:
            raise PluginError(" ".join(str(error).split())) from error
        self._owners[key] = owner
        self._call(plugin, key, {"hooks": self._hooks})
        return key

    def _register(self, plugin: object, key: str) -> None:
        owner = self._owners[key]
        registrars = {name: Registrar(found, owner) for name, found in self._catalogues.items()}
        defaults = Defaults(**{name: copy.copy(own) for name, own in vars(self.defaults).items()})
        methods = Methods(self.members, owner)
        self._refuse_unknown_hooks(plugin, key)
        self._call(plugin, key, {**registrars, "defaults": defaults, "methods": methods})
        for name, registrar in registrars.items():
            self._catalogues[name].entries.update(registrar.added)
        self.defaults, self.members = defaults, methods.members

    def _refuse_unknown_hooks(self, plugin: object, key: str) -> None:
        # A disabled plugin may be the one that declares them.
        for caller, found in [] if self.disabled else self._implemented(plugin):
            if not (caller.has_spec() or found.optionalhook):
                known = [name for name, hook in vars(self._manager.hook).items() if hook.has_spec()]
                problem = f"implements {caller.name}, which is no hook"
                raise PluginError(f"{self._drop(key)} {problem}; {choices(caller.name, known)}")

    def _call(self, plugin: object, key: str, arguments: dict[str, object]) -> None:
        """Call the plugin's `register_NAME` with each argument NAME."""
        for caller, found in self._implemented(plugin):
            if (name := caller.name.removeprefix("register_")) in arguments:
                try:
                    _by_keyword(found)(**{name: arguments[name]})
                except Exception as error:
                    owner = self._drop(key)
                    if isinstance(error, PluginError):
                        raise
                    raise PluginError(
                        f"{caller.name} of {owner} failed ({error!r}); mend or uninstall that plugin"
                    ) from error

    def _implemented(self, plugin: object) -> list[tuple[pluggy.HookCaller, pluggy.HookImpl]]:
        callers = dict.fromkeys(self._manager.get_hookcallers(plugin) or ())
        return [
            (c, found) for c in callers for found in c.get_hookimpls() if found.plugin is plugin
        ]

    def _drop(self, key: str) -> str:
        self._manager.unregister(name=key)
        return self._owners.pop(key)


def _name_of(plugin: object) -> str:
    return str(getattr(plugin, "__name__", type(plugin).__name__))


def _by_keyword(found: pluggy.HookImpl) -> Callable[..., Any]:
    """As pluggy calls it: with only those of the hook's arguments that it names."""
    return lambda **given: found.function(*(given[name] for name in found.argnames))


def entry_points() -> tuple[list[EntryPoint], list[EntryPoint]]:
    """Our own and the others'. Ours load first, so that a clash never costs a built-in."""
    points = sorted(importlib.metadata.entry_points(group=GROUP), key=lambda point: point.name)
    # A distribution reads its metadata each time that it is asked for its name.
    own = {dist for dist in {point.dist for point in points} if dist and dist.name == GROUP}
    return [p for p in points if p.dist in own], [p for p in points if p.dist not in own]
