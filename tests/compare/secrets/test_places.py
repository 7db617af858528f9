import pytest

from azdrift.compare.secrets import secret_places


@pytest.mark.parametrize(("label", "value"), [("headerName", "headerValue"), ("header_name", "header_value")])
def test_a_header_is_secret_if_its_name_says_so(label, value):
    assert secret_places({label: "X-Api-Key", value: "opensesame"}) == {value}
    assert secret_places({label: "Accept", value: "text/plain"}) == set()
