"""Every layout and form of a table gives the clean file's study, or says what is ambiguous."""

import shutil

import openpyxl
import pytest

import semblant
from semblant import TableError

CLEAN = [
    ("Zoë", "brick/0.png", "warm"),
    ("Zoë", "grass/0.png", "cool"),
    ("Zoë", "water/0.png", "cool"),
    ("Bo", "brick/0.png", "land"),
    ("Bo", "grass/0.png", "land"),
]
BODY = "".join(",".join(row) + "\n" for row in CLEAN)
LONG = "subject,item,group\n" + BODY


@pytest.fixture
def read(collection, tmp_path):
    def read(content, name="sorts.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        collection.studies.read(tmp_path / name, "pilot", **options)
        return sorted(collection.studies.get("pilot").records())

    return read


@pytest.mark.parametrize(
    "content",
    [
        LONG,
        "Participant;Image;Category\r\n" + BODY.replace(",", ";").replace("\n", "\r\n"),
        "JUDGE\tFILE\tPILE\n" + BODY.replace(",", "\t"),
        LONG.encode("utf-8-sig"),
        LONG.encode("utf-16"),
        LONG.encode("cp1252"),
        "Pilot study, March\n\n" + LONG.replace("cool\nBo", "cool\n\n,,\nBo"),
        LONG.replace(",", " , "),
        LONG.replace("brick/0.png", "BRICK/0.PNG").replace("grass/0.png", "grass/0"),
        LONG.replace("brick/", "C:\\Users\\zoe\\photos\\brick\\"),
        LONG.replace("Bo,grass/0.png,land", "BO,grass/0.png,Land"),
        LONG + "Bo,water/0.png,\n" + "Zoë,brick/0.png,warm\n",
        "item,Zoë,Bo\nbrick/0.png,warm,land\ngrass/0.png,cool,land\nwater/0.png,cool,NA\n",
        "item,Zoë,Bo,Notes\nbrick/0.png,warm,land,ok\ngrass/0.png,cool,land,\nwater/0.png,cool,,\nTotal,2,1,\n",
        ",Zoë,Bo\nbrick/0.png,warm,land\ngrass/0.png,cool,land\nwater/0.png,cool,\n",
        ",brick/0.png,grass/0.png,water/0.png\nZoë,warm,cool,cool\nBo,land,land,\n",
        "card_id,card_label,category_id,category_label,user_id\n"
        + "".join(
            f"{n},{i},{len(g) * 7 + ord(g[0])},{g},{s}\n" for n, (s, i, g) in enumerate(CLEAN)
        ),
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(read, content):
    assert read(content) == sorted(CLEAN)


def test_a_workbook(collection, tmp_path):
    book = openpyxl.Workbook()
    for row in [("A title",), (), ("subject", "item", "group"), *CLEAN]:
        book.active.append(row)
    book.save(tmp_path / "sorts.xlsx")
    collection.studies.read(tmp_path / "sorts.xlsx", "pilot")
    assert collection.studies.get("pilot").records() == CLEAN


def test_folders_of_copies_and_links(collection, photos, tmp_path):
    for n, (subject, item, group) in enumerate(CLEAN):
        target = tmp_path / "sorted" / subject / group / f"renamed-{n}.png"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(photos / item, target) if n % 2 else target.symlink_to(photos / item)
    collection.studies.read(tmp_path / "sorted", "pilot")
    assert sorted(collection.studies.get("pilot").records()) == sorted(CLEAN)


def test_columns_by_name_and_by_number(read):
    assert read(
        "who,what,where,when\n" + BODY.replace("\n", ",1\n"),
        subject="who",
        item="what",
        group="where",
    ) == sorted(CLEAN)
    assert read(BODY, subject="1", item="2", group="3") == sorted(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG + "Bo,brick/0.png,sea\n", r"row 7: Bo put 'brick/0.png' in both.*--conflicts"),
        (LONG + "Bo,1.png,sea\n", r"row 7: '1.png' matches 'brick/1.png'.*folder"),
        (LONG + ",water/1.png,sea\n", "row 7: its subject is empty"),
        (",x,y\na,1,2\nb,1,1\nc,2,1\n", "--rows items"),
        ("item,other,rating\na,b,3\n", "--kind similarities"),
        ("item,other,similarity\na,b,3\na,c,much\n", "row 3: 'much' is not a number"),
        ("subject,item,group\n", "no judgement"),
        ("item,near,far\na,a,b\n", "only 1 triplet with one item twice.*row 2"),
    ],
)
def test_a_bad_table_names_the_cause_and_changes_nothing(read, collection, content, message):
    with pytest.raises(TableError, match=message):
        read(content)
    assert collection.studies.list() == []


def test_a_conflict_can_be_settled(read):
    doubled = LONG + "Bo,brick/0.png,sea\n"
    assert read(doubled, conflicts="first") == sorted(CLEAN)
    assert ("Bo", "brick/0.png", "land") not in read(doubled, conflicts="skip", replace=True)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (",a,b,c\na,0,1,4\nb,1,0,2\nc,4,2,0\n", None),
        (";a;b;c\na;4;;\nb;3,0;4;\nc;0;2,0;4\n", None),
        ("item1,item2,distance\na,b,0.5\na,c,2\nb,c,1\n", None),
        ("rater;left;right;rating\nr;a;b;1,5\nr;a;c;0\nr;b;c;1\n", "similarities"),
    ],
)
def test_ratings_become_distances_from_zero_to_one(read, collection, content, kind):
    read(content, kind=kind)
    found = collection.studies.get("pilot").distances()
    a, b, c = map(found.ids.index, "abc")
    assert found.matrix[a, b] < found.matrix[b, c] < found.matrix[a, c] == 1
    assert (found.matrix == found.matrix.T).all()


@pytest.mark.parametrize(
    "content",
    [
        "anchor,positive,negative\na,b,c\nb,a,c\n",
        "reference,left,right,choice\na,b,c,left\nb,c,a,a\n",
        "one,two,three,odd\na,c,b,c\n",
    ],
)
def test_triplets(read, content):
    assert [record[1:] for record in read(content)] == [("a", "b", "c"), ("b", "a", "c")]


def test_the_public_layouts(empty, data):
    cards = empty.studies.read(data / "sorts/layouts/kardsort.csv", "cards")
    assert cards.judgements == cards.subjects * cards.items
    sheet = openpyxl.load_workbook(data / "sorts/layouts/items-by-judges.xlsx").worksheets[0]
    judges = empty.studies.read(data / "sorts/layouts/items-by-judges.xlsx", "judges")
    assert (judges.items, judges.subjects) == (sheet.max_row - 1, sheet.max_column - 1)


def test_an_export_is_read_back_the_same(collection, tmp_path):
    sorts = {"=1+1": {"brick/0.png": "-cold", "no such": "@x"}, "Zoë": {"no such": 'a "b", c'}}
    collection.studies.add(semblant.Study.of_sorts(sorts, "pilot"))
    text = collection.studies.get("pilot").to_csv()
    assert "\n=1+1" not in text
    (tmp_path / "out.csv").write_text(text, newline="")
    collection.studies.read(tmp_path / "out.csv", "again")
    assert collection.studies.get("again").records() == collection.studies.get("pilot").records()
