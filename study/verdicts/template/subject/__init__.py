"""Ten kinds of work. Each does `UNITS[kind]` equal units: 100, plus what a commit plants."""

from subject import unrelated as unrelated
