import inspect

import pytest

import kerasrl
from kerasrl.experiments.watching import watch

PUBLIC = [watch, *(getattr(kerasrl, name) for name in kerasrl.__all__)]


@pytest.mark.parametrize("public", [x for x in PUBLIC if inspect.isfunction(x)])
def test_a_signature_can_be_read_though_its_types_are_imported_late(public):
    assert inspect.signature(public).parameters
