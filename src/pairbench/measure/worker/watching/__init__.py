"""What a probe finds out about a case, beside its times."""
