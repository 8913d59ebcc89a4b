"""Markdown, JUnit and tables."""
