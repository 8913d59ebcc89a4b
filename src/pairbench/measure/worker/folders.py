"""Where this process works."""

#: The folder that pairbench gave it, which for a group holds what was prepared. The suite may have
#: moved on from there.
working = ""
