"""What a project's own files say about its dependencies, whichever tool wrote them."""
