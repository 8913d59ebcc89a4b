"""Drawing verdicts, never deciding them."""
