"""Naming the flag that adds what a suite lacks."""

from __future__ import annotations

import re
from collections.abc import Collection

# Well-known packages that are installed under another name than they are imported by.
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "markdown_it": "markdown-it-py",
    "PIL": "pillow",
    "pkg_resources": "setuptools",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_MODULE = re.compile(r"No module named '(\w+)'")
_FROM_A_PLUGIN = re.compile(
    r"fixture '.*' not found|unrecognized arguments|Unknown config option|not natively supported"
)


def with_advice(reason: str, own: Collection[str] = ()) -> str:
    """`own` are the project's packages, which no flag can add."""
    if (match := _MODULE.search(reason)) and match[1] not in own:
        name = _DISTRIBUTIONS.get(match[1], match[1].replace("_", "-"))
        return f"{reason}; add it with --with {name}"
    if _FROM_A_PLUGIN.search(reason):
        return f"{reason.rstrip('.')}; if a plugin provides that, add the plugin with --with"
    return reason
