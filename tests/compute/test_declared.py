from typing import NamedTuple

import numpy as np
import pytest

from pliant.arrays import Array, Float32, Int64
from pliant.compute.declared import Constant, Lasting, Role, State, arrays_with, check_types


class Inner(NamedTuple):
    plain: Int64
    own: Constant[Int64]


class Outer(NamedTuple):
    inner: State[Inner]
    rest: Lasting[Float32]


class Undeclared(NamedTuple):
    bare: Array


def outer(whole=np.int64):
    return Outer(Inner(np.zeros(1, whole), np.zeros(1, np.int64)), np.zeros(1, np.float32))


def test_an_array_has_its_own_role_or_else_its_holders():
    assert [*arrays_with(Role.STATE, outer())] == ["inner.plain", "rest"]
    assert [*arrays_with(Role.CONSTANT, outer())] == ["inner.own"]
    assert [*arrays_with(Role.LASTING, outer())] == ["rest"]


def test_a_wrong_or_missing_type_is_named():
    check_types(outer())
    with pytest.raises(TypeError, match=r"inner\.plain holds int32, but is declared int64"):
        check_types(outer(np.int32))
    with pytest.raises(TypeError, match=r"Undeclared\.bare must declare"):
        check_types(Undeclared(np.zeros(1)))
