import json

import pytest

from tests.app.server.player import Player


@pytest.fixture
def you(make_host, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("ddm_vtg.answers.options.STRICTNESS_LOGITS", 50)  # Loosest then finds anything.
    yield Player(make_host, tmp_path)
    assert not [record for record in caplog.get_records("call") if record.name == "ddm_vtg.app"]


@pytest.fixture
def instant(monkeypatch, no_pictures):
    """Cuts that only say what they are of, and no pictures, so that many actions fit in a test."""

    def write_cut(path, spans, out, limits):
        out.write_text(json.dumps({"video": str(path), "spans": spans}))
        return out

    monkeypatch.setattr("app.ui.downloads.write_cut", write_cut)
