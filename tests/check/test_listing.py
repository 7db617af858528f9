from azdrift.check.listing import LISTINGS
from azdrift.rules.children import CHILDREN


def test_no_listed_body_is_expected_to_suffice_where_children_need_a_call():
    parents = {f"microsoft.{child.parent.arm}" for child in CHILDREN if not child.embedded}
    assert {LISTINGS[name].suffices for name in parents & LISTINGS.keys()} == {False}
