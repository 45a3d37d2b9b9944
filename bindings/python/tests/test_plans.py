import pickle

import numpy as np
import pytest
import support
from support import IS_ABOVE, IS_EVEN, random

import upsweep as us
from upsweep import iterators as it

X = random(3000)


def ltoir_of_max(name):
    cuda = pytest.importorskip("numba.cuda")
    options = {"abi": "c", "abi_info": {"abi_name": name}, "output": "ltoir", "cc": (7, 5)}
    return cuda.compile(lambda a, b: max(a, b), "int32(int32, int32)", device=True, **options)[0]


def test_calls_take_data_init_and_out(backend):
    plan = us.plan(us.scan, backend.put(X[:1]), init=1)
    backend.check(plan(backend.put(X)), np.cumsum(X) + 1)
    out = backend.put(np.zeros(7, np.int64))
    assert plan(backend.put(X[:7]), init=5, out=out) is out
    backend.check(out, np.cumsum(X[:7]) + 5)


def test_calls_take_state(backend):
    plan = us.plan(us.partition, backend.put(X), us.Op(IS_ABOVE, state=90), us.Op(IS_ABOVE, state=50))
    backend.check(plan(backend.put(X))[0], X[X > 90])
    backend.check(plan(backend.put(X), state=(200, 98))[1], X[X > 98])


def test_calls_take_the_other_sequences():
    np.testing.assert_array_equal(us.plan(us.select, X, X > 5)(X, X > 50), X[X > 50])
    assert us.plan(us.reduce, X, offsets=np.arange(2))(X, offsets=np.array([1, 3])) == X[1:3].sum()


def test_scratch(backend):
    grid = X.reshape(-1, 3)
    plan = us.plan(us.scan, backend.put(grid), axis=0)
    scratch = backend.put(np.full(plan.scratch_size(backend.put(grid)) + 1, 255, np.uint8))
    backend.check(plan(backend.put(grid), scratch=scratch), np.cumsum(grid, 0))


def test_a_strided_plan_takes_simpler_layouts():
    grid = X.reshape(30, 100)
    plan = us.plan(us.scan, grid[::2, ::3])
    for x in (grid[::2, ::3], X[::2], X, X[:0]):
        np.testing.assert_array_equal(plan(x), np.cumsum(x))


@pytest.mark.parametrize(
    ("arguments", "keywords", "cause"),
    [
        ([X / 2], {}, "input is int32 array, and the call's is float64 array"),
        ([X[::2]], {}, "strides"),
        ([X], {"out": X.copy()}, "output is int64"),
        ([X], {"init": 1}, "init"),
        ([X], {"reverse": True}, "does not take reverse"),
        ([X], {"backwards": True}, "scan has no parameter backwards"),
        ([X], {"state": 1}, "state"),
        ([X, X], {}, "by position"),
        ([], {}, "needs x"),
    ],
)
def test_a_call_must_match(arguments, keywords, cause):
    with pytest.raises(TypeError, match=cause):
        us.plan(us.scan, X)(*arguments, **keywords)


def test_a_plan_for_a_gpu_needs_none_and_runs_anywhere(backend):
    plan = us.plan(us.select, X, IS_EVEN, target="sm_90")
    for loaded in (us.Plan.from_bytes(plan.to_bytes()), pickle.loads(pickle.dumps(plan))):
        assert (loaded.target, loaded.origin) == ("sm_90", "blob")
        backend.check(loaded(backend.put(X)), X[X % 2 == 0])


def test_python_operators_are_saved(backend, tmp_path):
    pytest.importorskip("numba")
    op = us.Op(lambda k, a, b: (a + b) % k, state=7)
    for target in ("host", "sm_90"):
        loaded = us.Plan.from_bytes(us.plan(us.scan, X, op, target=target).to_bytes())
        backend.check(loaded(backend.put(X % 7)), np.cumsum(X) % 7)
    (tmp_path / "plan").write_bytes(loaded.to_bytes())
    code = f"""import sys, upsweep
plan = upsweep.Plan.from_bytes(open({str(tmp_path / "plan")!r}, "rb").read())
print(plan.origin, "numba" in sys.modules)"""
    assert support.run_python(code) == "blob False"


def test_arrays_in_state_are_not_saved():
    source = "typedef struct { long *table; } s; long at(const s *s, long i) { return s->table[i]; }"
    plan = us.plan(
        us.transform, it.counting(shape=2), us.Op.from_source(source, "at", state=(np.array([5, 6]),))
    )
    loaded = us.Plan.from_bytes(plan.to_bytes())
    assert plan(it.counting(shape=2)).tolist() == [5, 6]
    assert loaded(it.counting(shape=1), state=(np.array([8]),)).tolist() == [8]
    with pytest.raises(TypeError, match="state"):
        loaded(it.counting(shape=1))


def test_damaged_bytes_are_refused():
    saved = us.plan(us.scan, X).to_bytes()
    for damaged in (b"", saved[:24], saved[:-1], saved[:99] + bytes([saved[99] ^ 1]) + saved[100:]):
        with pytest.raises(ValueError, match="plan"):
            us.Plan.from_bytes(damaged)


def test_cache_can_be_turned_off():
    assert [us.plan(us.scan, X, cache=False).origin for _ in range(2)] == ["compiler"] * 2


def linked_plan():
    declared = us.plan(us.scan, X, us.Op.declared("larger", "value"), target="sm_90")
    return declared.link(us.Op.from_ltoir(ltoir_of_max("larger"), "larger", "value"))


def test_linking_later():
    assert us.Plan.from_bytes(linked_plan().to_bytes()).origin == "blob"
    with pytest.raises(us.Error, match="CPU"):
        us.scan(X, us.Op.from_ltoir(ltoir_of_max("larger"), "larger", "value"))


def test_linking_an_operator_with_state():
    cuda = pytest.importorskip("numba.cuda")
    options = {"abi": "c", "abi_info": {"abi_name": "over"}, "output": "ltoir", "cc": (7, 5)}
    code, _ = cuda.compile(lambda k, x: x - k[0], "int32(CPointer(int64), int32)", device=True, **options)
    plan = us.plan(us.transform, X, us.Op.declared("over", "value", state=5), target="sm_90")
    assert plan.link(us.Op.from_ltoir(code, "over", "value")).to_bytes() != plan.to_bytes()


@pytest.mark.gpu
def test_running_ltoir():
    gpu = support.library("device-gpu")
    op = us.Op.from_ltoir(ltoir_of_max("larger"), "larger", "value")
    gpu.check((us.scan(gpu.put(X), op), linked_plan()(gpu.put(X))), (np.maximum.accumulate(X),) * 2)


def test_ptx():
    text = """.version 7.0
        .target sm_75
        .address_size 64
        .visible .func (.param .b32 r) later(.param .b32 a, .param .b32 b) {
          .reg .b32 x;
          ld.param.b32 x, [b];
          st.param.b32 [r], x;
          ret;
        }"""
    assert "later" in us.plan(us.scan, X, us.Op.from_ptx(text, "later", "value"), target="sm_90").source
