"""The LMDB store, as a plugin."""

import semblant


@semblant.hookimpl
def register_stores(stores: semblant.Registrar) -> None:
    stores.add("lmdb", "semblant_lmdb.store:LmdbStore")
