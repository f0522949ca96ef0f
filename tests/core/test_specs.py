import re

import pytest
from hypothesis import given, strategies

import semblant
from semblant.plugins import specs

values = strategies.recursive(
    strategies.none()
    | strategies.booleans()
    | strategies.integers()
    | strategies.floats(allow_nan=False, allow_infinity=False)
    | strategies.text(max_size=8),
    lambda inner: strategies.lists(inner, max_size=3).map(tuple),
    max_leaves=5,
)


@pytest.mark.slow
@given(values, values)
def test_a_written_spec_reads_back(first, second):
    spec = specs.Spec("r-precision", (first,), {"setting": second})
    assert specs.parse(str(spec)) == spec


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("p@10", specs.Spec("p", (10,))),
        (" a-b ( x = -1.5e2 , y = (1,2,), ) ", specs.Spec("a-b", (), {"x": -150.0, "y": (1, 2)})),
        (r"model('C:\new', kind=sum)", specs.Spec("model", (r"C:\new",), {"kind": "sum"})),
        ('model("facebook/dinov2")', specs.Spec("model", ("facebook/dinov2",))),
        ("kl(symmetric=true)", specs.Spec("kl", (), {"symmetric": True})),
    ],
)
def test_grammar(text, expected):
    assert specs.parse(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("yuv", "write extractor/density"),
        ("yuv/histogram(bins=16", "expected ',' or ')' at its end"),
        ("yuv/histogram(bins=__import__('os'))", "cannot read the spec"),
        ("yuv/histogram(bins=" + "(" * 500, "cannot read the spec"),
        ("yuv/histogram" + " " * 3000, "too long"),
        ("yuv/histgram", "did you mean 'histogram'?"),
        ("yuv/histogram(bin=4)", "did you mean 'bins'?"),
        ("yuv/histogram(bins=2.5)", "give a whole number from 2 to 4096"),
        ("yuv/histogram(bins=True)", "give a whole number"),
        ("yuv/histogram(bins=100000)", "from 2 to 4096"),
        ("yuv/histogram(bins=100)", "past the limit of 262,144 cells"),
        ("yuv/histogram(4, bins=4)", "sets bins twice"),
        ("yuv/histogram(background=grey)", "one of 'collection', 'uniform'"),
        ("yuv/gaussian(shrinkage=1e999)", "from 0 to 1"),
        ("yuv(1, True, True, 2)/point", "too many values"),
        ("mrsar(distances=())/point", "values in brackets"),
        ("dct(coefficients=4)/point", "leaves -2 for Y"),
        ("mrsar/histogram", "mrsar pairs with gaussian, mixture, point"),
    ],
)
def test_a_bad_view_is_refused_with_its_remedy(text, message, registry):
    with pytest.raises(semblant.SpecError, match=re.escape(message)):
        semblant.View.parse(text, registry)


def test_a_view_writes_out_every_default(registry):
    view = semblant.View.parse("mrsar(13, stride=2)/gaussian(shrinkage=0)", registry)
    assert view.name == "mrsar(window=13)/gaussian(shrinkage=0.0)"
    assert (
        view.spec == "mrsar(window=13, stride=2, distances=(2, 3, 4), ridge=0.17, coarse=False)"
        "/gaussian(shrinkage=0.0, diagonal=False)"
    )
    assert semblant.View.parse(view.spec, registry).density == view.density
