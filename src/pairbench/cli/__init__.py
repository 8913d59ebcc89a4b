"""One thin module per command: parse, call a workflow, render."""
