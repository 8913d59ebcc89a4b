"""pairbench, asv and pyperf on commits whose effects are known."""
