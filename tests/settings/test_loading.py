import pytest

from azdrift.settings.loading import BadSetting, load_settings


def test_variables_give_text_lists_and_tables(monkeypatch):
    monkeypatch.setenv("azdrift_host", "0.0.0.0")
    monkeypatch.setenv("AZDRIFT_PORT", "")
    monkeypatch.setenv("AZDRIFT_IGNORE_TAGS", "cost, owner")
    monkeypatch.setenv("AZDRIFT_IGNORE", '[{"type": "azurerm_subnet"}]')
    monkeypatch.setenv("AZDRIFT_RECEIVERS", '{"ops": {"type": "webhook", "url": {"env": "HOOK"}}}')
    settings = load_settings({})
    assert (settings.host, settings.port, settings.ignore_tags) == ("0.0.0.0", 8080, ("cost", "owner"))
    assert settings.ignore[0].type == ("azurerm_subnet",)
    assert list(settings.receivers) == ["ops"]


@pytest.mark.parametrize("name", ["port", "routes"])
def test_a_bad_variable_is_named_and_the_rest_load_without_it(monkeypatch, name):
    monkeypatch.setenv(f"AZDRIFT_{name.upper()}", "nonsense")
    monkeypatch.setenv("AZDRIFT_LOG_LEVEL", "debug")
    with pytest.raises(BadSetting, match=f"AZDRIFT_{name.upper()}: ") as refusal:
        load_settings({})
    assert load_settings({}, without=[refusal.value.name]).log_level == "debug"
