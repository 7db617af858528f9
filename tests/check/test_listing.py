import pytest

from azdrift.check.listed_types import BUILT_IN
from azdrift.check.listing import LISTINGS
from azdrift.readers.registry import TYPES
from azdrift.rules.children import CHILDREN


def test_no_listed_body_is_expected_to_suffice_where_children_need_a_call():
    parents = {f"microsoft.{child.parent.arm}" for child in CHILDREN if not child.embedded}
    assert {LISTINGS[name].suffices for name in parents & LISTINGS.keys()} == {False}


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"azurerm_managed_disk"}))
def test_a_built_in_type_is_listed_in_the_version_of_its_own_read(name):
    assert BUILT_IN[name].api_version == TYPES[name].source.api_version
