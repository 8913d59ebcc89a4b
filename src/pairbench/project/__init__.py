"""The one place that knows asv and git: config, revisions, builds, stored results."""
