"""From a spec to a component: the registry, the grammar and settings."""
