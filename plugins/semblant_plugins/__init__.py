"""Semblant's own components. They register through the public hooks, as a stranger's would.

Each is named by a string, so that its module is imported only when it is used.
"""

from typing import TYPE_CHECKING

import lazy_loader  # type: ignore[import-untyped]

from semblant import Defaults, Registrar, hookimpl

if TYPE_CHECKING:
    from semblant_plugins.decoders.cicp import Colours, to_srgb

__getattr__, _, _ = lazy_loader.attach(__name__, (), {"decoders.cicp": ["Colours", "to_srgb"]})
__all__ = ["DEFAULT_VIEWS", "NEURAL_VIEWS", "Colours", "to_srgb"]

DEFAULT_VIEWS = (
    "yuv(stretched=True, coarse=True)/histogram(bins=16)",
    "mrsar(window=7, stride=4, distances=(1, 2, 4), ridge=1, coarse=True)/gaussian(shrinkage=0.1)",
    "dct(stride=4, coarse=True)/gaussian(shrinkage=0.1)",
    "lbp(radii=(1, 2, 4), square=True, coarse=True)/histogram",
    "dct(coefficients=12, stride=4, coarse=True)/mixture(components=14, shrinkage=0.002, rounds=10)",
    "layout/template",
    "keypoints/kernel",
)
NEURAL_VIEWS = ("dinov2/point", "siglip/point")


@hookimpl
def register_decoders(decoders: Registrar) -> None:
    decoders.add("raw", f"{__name__}.decoders.raw:Raw")  # The first is asked last.
    decoders.add("heif", f"{__name__}.decoders.heif:Heif")
    decoders.add("pillow", f"{__name__}.decoders.pillow:Pillow")
    decoders.add("jxl", f"{__name__}.decoders.jxl:Jxl")


@hookimpl
def register_extractors(extractors: Registrar) -> None:
    extractors.add("dct", f"{__name__}.extractors.dct:Dct")
    extractors.add("dinov2", f"{__name__}.extractors.neural:Dinov2")
    extractors.add("neural", f"{__name__}.extractors.neural:Neural")
    extractors.add("siglip", f"{__name__}.extractors.neural:Siglip")
    extractors.add("gabor", f"{__name__}.extractors.gabor:Gabor")
    extractors.add("keypoints", f"{__name__}.extractors.keypoints:Keypoints")
    extractors.add("layout", f"{__name__}.extractors.layout:Layout")
    extractors.add("lbp", f"{__name__}.extractors.lbp:Lbp")
    extractors.add("mrsar", f"{__name__}.extractors.mrsar:Mrsar")
    extractors.add("structure", f"{__name__}.extractors.structure:Structure")
    extractors.add("yuv", f"{__name__}.extractors.yuv:Yuv")


@hookimpl
def register_densities(densities: Registrar) -> None:
    densities.add("gaussian", f"{__name__}.densities.gaussian:Gaussian")
    densities.add("histogram", f"{__name__}.densities.histogram:Histogram")
    densities.add("kernel", f"{__name__}.densities.kernel:Kernel")
    densities.add("mixture", f"{__name__}.densities.mixture:Mixture")
    densities.add("point", f"{__name__}.densities.point:Point")
    densities.add("template", f"{__name__}.densities.template:Template")


@hookimpl
def register_criteria(criteria: Registrar) -> None:
    for name, families in {
        "bayes": (None, "histogram", "gaussian", "point"),
        "ml": (None, "histogram", "gaussian"),
        "kl": ("histogram", "gaussian", "mixture"),
        "chi2": ("histogram",),
        "bhattacharyya": ("histogram", "gaussian"),
        "quadratic": ("gaussian",),
        "mahalanobis": ("gaussian",),
        "euclidean": ("histogram", "gaussian", "point"),
        "cosine": ("point",),
        "intersection": ("histogram",),
        "match": ("template",),
        "copy": ("template",),
        "vote": ("kernel",),
    }.items():
        for family in families:
            # criteria/kl.py holds HistogramKl, GaussianKl and MixtureKl; Ml is the fallback.
            class_name = (family or "").title() + name.title()
            criteria.add(name, f"{__name__}.criteria.{name}:{class_name}", family)


@hookimpl
def register_evaluators(evaluators: Registrar) -> None:
    rankings = f"{__name__}.evaluators.rankings"
    evaluators.add("bpref", f"{rankings}:Bpref")
    evaluators.add("error", f"{rankings}:RetrievalError")
    evaluators.add("judged", f"{rankings}:Judged")
    evaluators.add("map", f"{rankings}:AveragePrecision")
    evaluators.add("ndcg", f"{rankings}:Ndcg")
    evaluators.add("p", f"{rankings}:Precision")
    evaluators.add("precision-recall", f"{rankings}:PrecisionRecall")
    evaluators.add("r-precision", f"{rankings}:RPrecision")
    evaluators.add("recall", f"{rankings}:Recall")
    partitions = f"{__name__}.evaluators.partitions"
    evaluators.add("expected-s", f"{partitions}:ExpectedS")
    evaluators.add("kappa", f"{partitions}:Kappa")
    evaluators.add("s", f"{partitions}:S")


@hookimpl
def register_clusterers(clusterers: Registrar) -> None:
    clusterers.add("factor-analysis", f"{__name__}.clusterers.factor_analysis:FactorAnalysis")
    clusterers.add("pair-group", f"{__name__}.clusterers.pair_group:PairGroup")


@hookimpl(optionalhook=True)
def register_mappers(mappers: Registrar) -> None:
    mappers.add("mds", f"{__name__}.mappers.mds:Mds")
    mappers.add("tsne", f"{__name__}.mappers.tsne:Tsne")


@hookimpl(optionalhook=True)
def register_comparers(comparers: Registrar) -> None:
    comparers.add("full-size", f"{__name__}.comparers.full_size:FullSize")


@hookimpl
def register_defaults(defaults: Defaults) -> None:
    defaults.views, defaults.neural_views = DEFAULT_VIEWS, NEURAL_VIEWS
    defaults.comparer = "full-size"


@hookimpl
def register_learners(learners: Registrar) -> None:
    learners.add("dln", f"{__name__}.learners.dln:Dln")
    learners.add("metric", f"{__name__}.learners.metric:Metric")
    learners.add("mlp", f"{__name__}.learners.mlp:Mlp")
