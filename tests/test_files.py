"""Outputs that are no plain file."""

from pathlib import Path

from pairbench.files import write_atomically


def test_a_redirected_descriptor_is_appended_to(tmp_path):
    log = tmp_path / "all.csv"
    log.write_text("first\n")
    with log.open("a") as stream:
        write_atomically(Path(f"/dev/fd/{stream.fileno()}"), "second\n")
    assert log.read_text() == "first\nsecond\n"


def test_a_link_keeps_pointing_at_its_file(tmp_path):
    (tmp_path / "link").symlink_to("target")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "target").read_text() == "new"
