"""Other files take the place of a store that is open."""

import os
import shutil

import pytest

import semblant

RESTORES = {
    "deleted and renamed": lambda: (shutil.rmtree("live"), os.rename("copy", "live")),
    "moved aside": lambda: (os.rename("live", "old"), os.rename("copy", "live")),
    "data renamed": lambda: os.replace("copy/data.mdb", "live/data.mdb"),
    "data overwritten": lambda: shutil.copyfile("copy/data.mdb", "live/data.mdb"),
    "all overwritten": lambda: shutil.copytree("copy", "live", dirs_exist_ok=True),
}


@pytest.fixture
def live():
    with semblant.open("live", create=True) as collection:
        collection.add_vectors("mine", ["a", "b"], [[1, 0], [0, 1]])
        collection.upkeep.backup("copy")
        for name in "cdefg":
            collection.add_vectors("mine", [name], [[1, 1]])
        yield collection


@pytest.mark.parametrize("how", RESTORES)
def test_an_open_collection_refuses_and_the_backup_is_whole(how, live):
    RESTORES[how]()
    for use in (lambda: live.records.put("shelf", "name", 1), live.ids, live.upkeep.check):
        with pytest.raises(semblant.StoreError, match=r"replaced.*open it again"):
            use()
    live.close()
    with semblant.open("live") as restored:
        assert (restored.ids(), restored.upkeep.check().faults) == (["a", "b"], [])
        restored.remove("a")


def test_a_write_that_a_restore_overtakes_is_not_reported_as_done(live):
    with pytest.raises(semblant.StoreError, match="replaced"):
        live._workspace.write(lambda _: RESTORES["moved aside"]())


def test_a_writer_whose_lock_file_is_gone_refuses(live):
    os.remove("live/lock.mdb")  # The next process would make its own, and write at the same time.
    with pytest.raises(semblant.StoreError, match="replaced"):
        live.remove("a")


def test_both_stores_can_be_opened_under_their_new_names_meanwhile(live):
    RESTORES["moved aside"]()
    with semblant.open("old") as old, semblant.open("live") as restored:
        old.remove("a")
        assert (len(old), len(restored)) == (6, 2)
        with pytest.raises(semblant.StoreError, match="replaced"):
            live.remove("b")
