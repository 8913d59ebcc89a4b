"""What a project is, whichever file says so."""
