import pytest

from azdrift.ledger.database import Ledger


@pytest.fixture(params=["sqlite", "postgresql"])
def connect(request, tmp_path):
    """Each call opens the same ledger as another process would."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    opened = []

    def another():
        opened.append(
            ledger := Ledger.on_postgresql(url) if url else Ledger.in_file(tmp_path / "ledger.sqlite")
        )
        return ledger

    yield another
    for ledger in opened:
        ledger.close()
