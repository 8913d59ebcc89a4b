"""Static charts as SVG, for Markdown and print."""
