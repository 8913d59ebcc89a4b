"""What a scientific library imports before it does anything."""

import pandas  # noqa: F401
