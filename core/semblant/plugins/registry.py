"""Which components exist, who provides them, and how a spec becomes one."""

from __future__ import annotations

import copy
import functools
import importlib.metadata
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import pluggy

from semblant import hooks
from semblant.base.errors import PluginError, SpecError, choices
from semblant.components.component import Component
from semblant.components.defaults import Defaults
from semblant.plugins import settings, specs

if TYPE_CHECKING:
    from semblant.components.clusterer import Clusterer
    from semblant.components.comparer import Comparer
    from semblant.components.criterion import Criterion
    from semblant.components.decoder import Decoder
    from semblant.components.density import Density
    from semblant.components.evaluator import Evaluator
    from semblant.components.extractor import Extractor
    from semblant.components.feedback import Feedback
    from semblant.components.fusion import Fusion
    from semblant.components.learner import Learner
    from semblant.components.mapper import Mapper
    from semblant.components.reranker import Reranker
    from semblant.components.scheduler import Scheduler
    from semblant.components.shortlister import Shortlister
    from semblant.components.source import Source
    from semblant.components.store import Store

C = TypeVar("C", bound=Component)

_HOOKS = [name for name in vars(hooks) if name.startswith("register_")]
_resolved = functools.cache(pkgutil.resolve_name)


@dataclass(frozen=True)
class Entry(Generic[C]):
    """One registered component."""

    kind: str
    name: str
    family: str | None
    owner: str
    target: type[C] | str

    def load(self) -> type[C]:
        """The component's class, imported now if it was registered lazily."""
        try:
            loaded: type[C] = (
                _resolved(self.target) if isinstance(self.target, str) else self.target
            )
        except Exception as error:
            raise PluginError(
                f"the {self.kind} {self.name} of {self.owner} cannot be loaded ({error}); "
                "reinstall that plugin"
            ) from error
        if not isinstance(loaded, type) or getattr(loaded, "kind", None) != self.kind:
            raise PluginError(
                f"{self.owner} registers {loaded!r} as the {self.kind} {self.name}; "
                f"it must be a subclass of semblant.{self.kind.title()}"
            )
        return loaded


class Catalogue(Generic[C]):
    """The components of one kind."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.entries: dict[tuple[str, str | None], Entry[C]] = {}

    def __iter__(self) -> Iterator[Entry[C]]:
        return iter(self.entries.values())

    def names(self) -> list[str]:
        return sorted({entry.name for entry in self})

    def named(self, name: str) -> list[Entry[C]]:
        """The entries called `name`: one, or for a criterion one for each family."""
        if found := [entry for entry in self if entry.name == name]:
            return found
        raise SpecError(
            f"no plugin provides the {self.kind} {name!r}; {choices(name, self.names())}"
        )

    def load(self, name: str) -> type[C]:
        return self.named(name)[0].load()

    def build(self, spec: str | specs.Spec) -> C:
        """The component that `spec` names, with its settings checked."""
        if not isinstance(spec, str):
            return settings.build(self.load(spec.name), spec)
        return cast(C, _built(self, spec))


@functools.lru_cache(maxsize=256)
def _built(catalogue: Catalogue[Any], spec: str) -> Component:
    """Components are frozen, and every search asks for the same few."""
    component: Component = catalogue.build(specs.parse(spec))
    return component


class Registrar:
    """What a hook is handed to add its components to."""

    def __init__(self, catalogue: Catalogue[Any], owner: str) -> None:
        self._catalogue = catalogue
        self._owner = owner
        self.added: dict[tuple[str, str | None], Entry[Any]] = {}

    def add(self, name: str, component: type[Component] | str, family: str | None = None) -> None:
        """Register a class, or "package.module:Class" to import it only when it is used.

        A criterion names the density `family` that it is written for. Without one it is the
        fallback for every density that it `accepts`.
        """
        kind, key = self._catalogue.kind, (name, family)
        if not specs.NAME.fullmatch(name):
            raise PluginError(f"{name!r} cannot be written in a spec; use letters, digits, - and _")
        if family and kind != "criterion":
            raise PluginError(f"the {kind} {name} is given a family; only a criterion takes one")
        if other := self._catalogue.entries.get(key) or self.added.get(key):
            raise PluginError(
                f"{other.owner} and {self._owner} both register the {kind} {name!r}"
                f"{f' for {family}' if family else ''}; rename one or uninstall it"
            )
        self.added[key] = Entry(kind, name, family, self._owner, component)


class Registry:
    """The installed plugins' components, and those of any `plugins` given.

    An installed plugin that is broken is left out and listed in `problems`. One that is given
    here, or to `add`, raises PluginError. With `installed=False`, only the built-in stages of a
    search are loaded, as no search can run without them.
    """

    def __init__(self, plugins: Iterable[object] = (), *, installed: bool = True) -> None:
        self.extractors: Catalogue[Extractor] = Catalogue("extractor")
        self.densities: Catalogue[Density] = Catalogue("density")
        self.criteria: Catalogue[Criterion] = Catalogue("criterion")
        self.fusions: Catalogue[Fusion] = Catalogue("fusion")
        self.feedback: Catalogue[Feedback] = Catalogue("feedback")
        self.rerankers: Catalogue[Reranker] = Catalogue("reranker")
        self.evaluators: Catalogue[Evaluator] = Catalogue("evaluator")
        self.learners: Catalogue[Learner] = Catalogue("learner")
        self.clusterers: Catalogue[Clusterer] = Catalogue("clusterer")
        self.mappers: Catalogue[Mapper] = Catalogue("mapper")
        self.comparers: Catalogue[Comparer] = Catalogue("comparer")
        self.stores: Catalogue[Store] = Catalogue("store")
        self.sources: Catalogue[Source] = Catalogue("source")
        self.decoders: Catalogue[Decoder] = Catalogue("decoder")
        self.shortlisters: Catalogue[Shortlister] = Catalogue("shortlister")
        self.schedulers: Catalogue[Scheduler] = Catalogue("scheduler")
        self.command_hooks: list[tuple[str, Callable[..., object]]] = []
        self.problems: list[str] = []
        self.defaults = Defaults()
        self._add_installed(every=installed)
        for plugin in plugins:
            self.add(plugin)

    def catalogues(self) -> dict[str, Catalogue[Any]]:
        """Each catalogue, under the name that its hook and that hook's argument carry."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Catalogue)}

    def versions(self) -> dict[str, str | None]:
        """Each plugin's package version, or None for one that no package installs."""
        points = importlib.metadata.entry_points(group="semblant")
        installed = {point.module: point.dist.version for point in points if point.dist}
        return {owner: installed.get(owner) for owner, _ in self.command_hooks}

    def add(self, plugin: object, name: str | None = None) -> None:
        """Register all that a module or an object provides through its hooks, or none of it."""
        owner = name or str(getattr(plugin, "__name__", type(plugin).__name__))
        relay = _hooks_of(plugin, owner)
        registrars = {kind: Registrar(found, owner) for kind, found in self.catalogues().items()}
        defaults = copy.deepcopy(self.defaults)
        for kind, argument in {**registrars, "defaults": defaults}.items():
            try:
                getattr(relay, f"register_{kind}")(**{kind: argument})
            except PluginError:
                raise
            except Exception as error:
                raise PluginError(
                    f"register_{kind} of {owner} failed ({error!r}); mend or uninstall that plugin"
                ) from error
        for kind, catalogue in self.catalogues().items():
            catalogue.entries.update(registrars[kind].added)
        self.defaults = defaults
        self.command_hooks.append((owner, relay.register_commands))

    def _add_installed(self, *, every: bool) -> None:
        # Our own come first, so that a clash with a stranger's plugin never costs a built-in.
        points = importlib.metadata.entry_points(group="semblant")
        own = {
            dist for dist in {point.dist for point in points} if dist and dist.name == "semblant"
        }
        ordered = sorted(points, key=lambda point: (point.dist not in own, point.name))
        for point in (p for p in ordered if every or (p.dist in own and p.name == "stages")):
            try:
                self.add(point.load(), point.module)
            except PluginError as error:
                self.problems.append(str(error))
            except Exception as error:
                self.problems.append(
                    f"the plugin {point.module} cannot be loaded ({error!r}); mend or uninstall it"
                )


def _hooks_of(plugin: object, owner: str) -> pluggy.HookRelay:
    # A manager for each plugin, so that every component has a known owner.
    manager = pluggy.PluginManager("semblant")
    manager.add_hookspecs(hooks)
    try:
        manager.register(plugin, owner)
    except pluggy.PluginValidationError as error:
        raise PluginError(" ".join(str(error).split())) from error
    for caller in manager.get_hookcallers(plugin) or []:
        if not caller.has_spec():
            raise PluginError(
                f"{owner} implements {caller.name}, which is no hook; {choices(caller.name, _HOOKS)}"
            )
    return manager.hook
