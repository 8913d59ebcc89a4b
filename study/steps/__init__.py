"""How well `pairbench changes` finds steps, beside asv's own step detection."""
