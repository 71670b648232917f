import os
import shutil
from dataclasses import replace

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from app.server.host import Host
from app.server.launch import launch
from app.server.settings import Settings
from ddm_vtg.video import Limits
from tests.app.rig import PATIENCE, QuickBackbone, RealSite, Site, free_port
from tests.app.visit import Visit


@pytest.fixture(scope="package", autouse=True)
def _no_telemetry():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
        patch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        yield


@pytest.fixture(scope="package", autouse=True)
def _patient_clients():
    """httpx gives up after 5 s, and a busy machine needs more."""
    with pytest.MonkeyPatch.context() as patch:
        for stage in ("connect", "read", "write", "pool"):
            patch.setattr(httpx._config.DEFAULT_TIMEOUT_CONFIG, stage, PATIENCE)
        yield


@pytest.fixture(scope="package")
def real(tmp_path_factory):
    site = RealSite(tmp_path_factory.mktemp("real"))
    try:
        site.start()
        yield site
    finally:
        site.kill()
    assert "Traceback" not in site.log.read_text()


def _settings(folder, library=None, **changes):
    if library is not None:
        changes["libraries"] = (library,)
    return replace(Settings(folder / "visitors", Limits(), samples=folder, lab_seconds=4), **changes)


def _quick_host(folder, **changes):
    host = Host(_settings(folder, **changes))
    host.backbone = QuickBackbone()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ddm_vtg.grounder.load_backbone", lambda *_: host.backbone)
        for name in host.models.names:
            host.models.get(name)
    return host


def _serve(host):
    site, port = Site(), free_port()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", "")  # So that what `launch` sets is undone.
        site.page = launch(host, "127.0.0.1", port)
    site.url, site.host = f"http://127.0.0.1:{port}", host
    return site


@pytest.fixture
def make_host(tmp_path, monkeypatch):
    """A `Host` with the bundled networks and a quick encoder."""
    monkeypatch.setenv("DDM_VTG_DATA", str(tmp_path / "data"))
    hosts = []

    def make(**changes):
        hosts.append(_quick_host(tmp_path, **changes))
        return hosts[-1]

    yield make
    for host in hosts:
        host.backbone.release()


@pytest.fixture
def no_pictures(monkeypatch):
    """No thumbnails, previews or suggestions. Each would start a decoder, which is most of a test's time."""
    monkeypatch.setattr("app.ui.stills.frames_at", lambda *_: [])
    monkeypatch.setattr("app.find.tab.suggestions", lambda *_: [])
    monkeypatch.setattr("app.server.videos.Video.make_poster", lambda video: None)
    monkeypatch.setattr("app.server.videos.Video.convert", lambda video: None)


@pytest.fixture
def make_site(tmp_path):
    """Serve a host, or one with the real encoder and these settings."""
    sites = []

    def make(host=None, **changes):
        sites.append(_serve(host or Host(_settings(tmp_path, **changes))))
        return sites[-1]

    yield make
    for site in sites:
        site.page.close(verbose=False)


@pytest.fixture(scope="package")
def _quick(tmp_path_factory):
    limits = Limits(max_bytes=3_000_000, max_seconds=200, max_pixels=640 * 480)
    site = _serve(_quick_host(tmp_path_factory.mktemp("quick"), limits=limits, max_query_length=200))
    yield site
    site.page.close(verbose=False)


@pytest.fixture
def quick(_quick, monkeypatch, caplog):
    """The page in this process, with a quick encoder and low limits."""
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(_quick.host.settings.uploads))
    yield _quick
    _quick.host.backbone.release()
    assert not [record for record in caplog.get_records("call") if record.name == "ddm_vtg.app"]


@pytest.fixture(scope="package")
def _browser(tmp_path_factory):
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(  # It keeps compiled scripts between pages.
            tmp_path_factory.mktemp("chromium"),
            executable_path=program,
            args=[
                "--disable-gpu",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
            ],
            reduced_motion="reduce",
        )
        context.set_default_timeout(PATIENCE * 1000)
        yield context
        context.close()


@pytest.fixture
def visit(_browser):
    """Open a page of the test's own."""
    visits = []

    def begin(url, **options):
        visits.append(Visit(_browser, url, **options))
        return visits[-1]

    yield begin
    for each in visits:
        each.page.close()
    assert not [fault for each in visits for fault in each.faults]


@pytest.fixture(scope="module")
def _kept_visit(_browser, site_url):
    you = Visit(_browser, site_url)
    yield you
    you.page.close()


@pytest.fixture
def you(_kept_visit):
    """One page for a module's tests, since loading it takes longer than most of them."""
    _kept_visit.start_again()
    yield _kept_visit
    assert not _kept_visit.faults
