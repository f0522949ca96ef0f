import pytest

import semblant


def test_shards_are_refused_if_their_plugin_is_disabled(tmp_path):
    with pytest.raises(semblant.PluginError, match="the plugin shards is disabled"):
        semblant.Shards(tmp_path, registry=semblant.Registry(disabled="shards"))
