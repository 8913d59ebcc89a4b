"""`python -m pairbench`."""

from pairbench.cli.main import main

main()
