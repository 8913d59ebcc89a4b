"""What builds take from asv: its matrix, its syntax for commands, and its environment types."""
