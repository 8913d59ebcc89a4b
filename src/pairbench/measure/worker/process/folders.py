"""Where this process works."""

import os

#: The folder that pairbench gave it, which for a group holds what was prepared. The suite may have
#: moved on from there.
working = ""


def move_to(folder: str) -> None:
    global working
    if folder != working:
        os.chdir(folder)
        working = folder
