"""Registers the components. Each is named by a string, so it is imported only when it is used."""

from semblant import Commands, Registrar, hookimpl


@hookimpl
def register_extractors(extractors: Registrar) -> None:
    extractors.add("opponent", f"{__name__}.extractor:Opponent")


@hookimpl
def register_densities(densities: Registrar) -> None:
    densities.add("laplace", f"{__name__}.density:Laplace")
    densities.add("vlad", f"{__name__}.vlad:Vlad")


@hookimpl
def register_criteria(criteria: Registrar) -> None:
    criteria.add("kl", f"{__name__}.criterion:LaplaceKl", family="laplace")


@hookimpl
def register_fusions(fusions: Registrar) -> None:
    fusions.add("geometric", f"{__name__}.fusion:Geometric")


@hookimpl
def register_feedback(feedback: Registrar) -> None:
    feedback.add("nearest", f"{__name__}.feedback:Nearest")


@hookimpl
def register_rerankers(rerankers: Registrar) -> None:
    rerankers.add("reciprocal", f"{__name__}.reranker:Reciprocal")


@hookimpl
def register_evaluators(evaluators: Registrar) -> None:
    evaluators.add("reciprocal-rank", f"{__name__}.evaluators:ReciprocalRank")
    evaluators.add("jaccard", f"{__name__}.evaluators:Jaccard")


@hookimpl
def register_learners(learners: Registrar) -> None:
    learners.add("weights", f"{__name__}.learner:Weights")


@hookimpl
def register_clusterers(clusterers: Registrar) -> None:
    clusterers.add("farthest-first", f"{__name__}.clusterer:FarthestFirst")


@hookimpl
def register_decoders(decoders: Registrar) -> None:
    decoders.add("farbfeld", f"{__name__}.decoder:Farbfeld")


@hookimpl
def register_sources(sources: Registrar) -> None:
    sources.add("pages", f"{__name__}.source:Pages")


@hookimpl
def register_stores(stores: Registrar) -> None:
    stores.add("sqlite", f"{__name__}.store:Sqlite")


@hookimpl
def register_commands(commands: Commands) -> None:
    from semblant_example.command import to_sqlite

    commands.add("to-sqlite", to_sqlite)
