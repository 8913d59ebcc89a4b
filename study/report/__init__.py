"""How the report copes with a large project. Run it with `python -m study.report`."""
