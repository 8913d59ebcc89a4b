"""What differs between two builds, and which cases reach it. docs/affected.md has the rules."""
