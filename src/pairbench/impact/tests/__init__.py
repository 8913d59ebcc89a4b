"""Which of a project's ordinary tests to time for a change."""
