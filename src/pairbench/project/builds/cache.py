"""The former name of `cache_key`, until its last users have moved."""

from pairbench.project.cache_keys import cache_key as digest

__all__ = ["digest"]
