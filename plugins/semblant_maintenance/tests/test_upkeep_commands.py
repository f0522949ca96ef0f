import lmdb


def test_check_fails_on_damage_and_only_if_strict_on_a_warning(indexed, photos):
    assert indexed("check").stdout == "The store is sound, with 12 images.\n"
    (photos / "brick/0.png").unlink()
    assert [fault["severity"] for fault in indexed.json("check")["faults"]] == ["warning"]
    assert "has warnings" in indexed("check", "--strict", status=1).stderr
    with lmdb.open(".semblant") as opened, opened.begin(write=True) as transaction:
        transaction.put(b"id/stray", bytes(8))
    result = indexed("check", "--format", "csv", status=1)
    assert result.stdout.splitlines()[1].startswith(
        "damage,items,an id or a path leads to no item,"
    )
    assert result.stderr.startswith("error: the store is damaged; ")


def test_backup_gives_a_store(indexed):
    assert indexed.json("backup", "copy")["images"] == 12
    assert indexed.json("search", "brick/0.png", "--store", "copy") == indexed.json(
        "search", "brick/0.png"
    )
    assert "exists already" in indexed.error("backup", "copy")


def test_relocate(indexed, photos, tmp_path):
    photos.rename("moved")
    assert "semblant relocate" in indexed("index").stderr
    assert indexed.json("relocate", "photos", "moved") == [
        {"old": str(photos), "new": str(tmp_path / "moved")}
    ]
    assert indexed.json("index")["unchanged"] == 12


def test_upkeep_makes_no_store(program, tmp_path):
    for command in (["check"], ["backup", "copy"], ["relocate", "a", "b"]):
        assert "there is no store at" in program.error(*command, "--store", "mistyped")
    assert list(tmp_path.iterdir()) == []
