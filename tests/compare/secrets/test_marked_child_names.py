from azdrift.compare.secrets import has_sensitive_child_names
from azdrift.readers.registry import TYPES
from azdrift.terraform.state import parse_state
from tests.support import estate


def test_the_marks_that_providers_set_make_no_childs_name_sensitive():
    state = parse_state((estate.FOLDER / "state.json").read_bytes(), key="state", name="state")
    marked = [declared for declared in state.resources.values() if declared.marks]

    assert len(marked) > 3
    for declared in marked:
        known = TYPES.get(declared.type)
        assert not has_sensitive_child_names(declared, known and known.schema), declared.address
