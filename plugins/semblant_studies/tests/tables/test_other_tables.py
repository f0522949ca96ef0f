"""Labels, priors, qrels and verdicts are read by the same rules as sorts."""

import unicodedata

import pytest

import pictures
import semblant
from semblant import TableError
from semblant_evaluation import truth
from semblant_tables import classes_of_items, read_priors

NFC, NFD = (unicodedata.normalize(form, "été/café.png") for form in ("NFC", "NFD"))


@pytest.fixture
def three(empty, tmp_path, request):
    """The items a.png, b.png, and one with accents, in that order."""
    for seed, name in enumerate(["a.png", "b.png", getattr(request, "param", NFC)]):
        pictures.save(pictures.picture("brick", seed), tmp_path / "photos" / name)
    empty.index(tmp_path / "photos", views="yuv/histogram", jobs=1)
    return empty


def classes(collection, path):
    with collection.snapshot() as snapshot:
        return classes_of_items(snapshot, path)


def gains(collection, path):
    with collection.snapshot() as snapshot:
        found = truth.by_qrels(snapshot, [], path)
    return {
        q: dict(zip(r.numbers.tolist(), r.gains.tolist(), strict=True)) for q, r in found.items()
    }


@pytest.mark.parametrize(("three", "typed"), [(NFC, NFD), (NFD, NFC)], indirect=["three"])
def test_a_path_finds_the_file_that_is_stored_in_the_other_unicode_form(
    three, write, tmp_path, typed
):
    stored = three.ids()[2]
    whole, windows = str(tmp_path / "photos" / typed), "D:\\" + typed.replace("/", "\\")
    for n, name in enumerate([typed, whole, windows, typed[typed.index("/") + 1 : -4]]):
        three.studies.read(write(f"subject,item,group\nann,{name},x\n"), f"s{n}")
        assert three.studies.get(f"s{n}").items == [stored]
        assert classes(three, write(f"item,label\n{name},x\n")) == {"x": [2]}
        assert gains(three, write(f"query,item\na.png,{name}\n")) == {0: {2: 1}}
        assert three.search("a.png", priors=write(f"item,prior\n{name},1\n"), k=1)[0].id == stored
        three.verdicts.read(write(f"item,other\na.png,{name}\n"))
        assert three.verdicts.list() == [("a.png", stored)]
        three.verdicts.remove(["a.png", stored])


@pytest.mark.parametrize(
    "text",
    [
        "item,label\na.png,Sum\nb.png,NA\n",
        "a.png,Sum\nb.png,NA\n",
        "My labels\n\nClass;File name;Seen\nSum;A;yes\nNA;B;no\n",
        ",image,category\n0,a.png,Sum\n1,b.png,NA\n",
        "Klasse\tDatei\nSum\ta.png\nNA\tb.png\n",
    ],
)
def test_labels(three, write, text):
    assert classes(three, write(text)) == {"Sum": [0], "NA": [1]}


def test_what_a_table_of_labels_does_not_use_is_a_warning(three, write, caplog):
    classes(three, write("item,label,seen\na.png,x,yes\nb.png,,no\n"))
    assert "passed over column 'seen', row 3 (no class)" in caplog.text


def test_a_clustering_is_a_table_of_labels(by_class, write):
    found = by_class.cluster(k=3)
    path = write(found.to_csv())
    assert sorted(map(len, classes(by_class, path).values())) == [4, 4, 4]


@pytest.mark.parametrize(
    "text",
    [
        "item,prior\na,0.25\nb,0.75\n",
        "a;0,25\nb;0,75\n",
        "Probability,Class\n25%,a\n75%,b\n",
        "class,prior\na,0.25\nb,0.75\nTotal,1\n",
    ],
)
def test_priors(write, text):
    assert list(read_priors(write(text))) == [("a", 0.25), ("b", 0.75)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,prior\n", "gives no prior"),
        ("item,prior\na.png,0,25\n", "row 2: it has 3 cells"),
        ("item,prior\na.png,0.25\nA,0.5\n", "'A' has the priors 0.25 and 0.5"),
    ],
)
def test_bad_priors(three, write, text, message):
    with pytest.raises(semblant.SemblantError, match=message):
        three.search("a.png", priors=write(text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("qrels.txt", "# A comment\na.png 0 b.png 2\nb.png 0 a.png 0\n"),
        ("qrels.tsv", "query-id\tcorpus-id\tscore\na.png\tb.png\t2\n"),
        ("qrels.csv", "Relevance;Query;Image\n2,0;a;b\n"),
    ],
)
def test_qrels(three, write, name, text):
    assert gains(three, write(text, name)) == {0: {1: 2}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("query,item,stars\na,b,2\n", "may have its gains in column 'stars'"),
        ("query,item,gain\na,b,2\na.png,b.png,1\n", "row 3: an earlier row gives this pair"),
    ],
)
def test_bad_qrels(three, write, text, message):
    with pytest.raises(TableError, match=message):
        gains(three, write(text))


@pytest.mark.parametrize("text", ["a.png,b.png\n", "Other;Item;Why\nB;A;the sky differs\n"])
def test_verdicts(three, write, text):
    three.verdicts.read(write(text))
    assert three.verdicts.list() == [("a.png", "b.png")]
