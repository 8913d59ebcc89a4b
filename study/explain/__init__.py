"""How often `pairbench explain` names a planted slowdown first, and a cause where none is."""
