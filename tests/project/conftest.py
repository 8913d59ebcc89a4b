import pytest


@pytest.fixture(autouse=True)
def no_python_downloads(monkeypatch, tmp_path):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    monkeypatch.setenv("UV_PYTHON_INSTALL_DIR", str(tmp_path / "fetched"))
