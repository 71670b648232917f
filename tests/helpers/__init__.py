from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STORED = ROOT / "tests" / "stored"


def known_miss(*values, reason):
    """A case that the bundled checkpoint gets wrong. The test fails once it is right."""
    return pytest.param(*values, marks=pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason))
