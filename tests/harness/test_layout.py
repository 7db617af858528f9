"""The tests' own layout."""

import re
from pathlib import Path

IMPORTS_A_TEST = re.compile(r"^\s*(from|import) .*\b(conftest|test_\w+)\b", re.MULTILINE)


def test_nothing_imports_a_test_file_or_a_conftest():
    files = Path(__file__).parents[1].rglob("*.py")
    assert [file for file in files if IMPORTS_A_TEST.search(file.read_text(encoding="utf-8"))] == []
