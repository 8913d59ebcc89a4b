"""The plain data that passes between the other parts, and the shape of what is stored."""
