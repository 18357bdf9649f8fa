import os
import subprocess
import sys

import pytest
from specimens import quick_only


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_LOCATOR_CLASSES", raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))


CALLER = """
from callee import step
from sevens.support.compiled import kernel

@kernel
def answer():
    return step()

print(answer(), sum(answer.stats.cache_hits.values()))
"""
CALLEE = """
from sevens.support.compiled import inlined

SIZE = {}

@inlined
def step():
    return SIZE
"""
INTRINSIC = """
from numba import extending, types

@extending.intrinsic
def step(_):
    return types.int64(), lambda context, *_: context.get_constant(types.int64, {})
"""


@pytest.mark.parametrize("callee", quick_only([CALLEE, INTRINSIC]), ids=["function", "intrinsic"])
def test_the_disk_cache_is_used_until_a_callee_in_another_file_changes(tmp_path, callee):
    def run(size):
        (tmp_path / "callee.py").write_text(callee.format(size))
        return subprocess.check_output([sys.executable, "-B", "caller.py"], cwd=tmp_path).split()

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run(1), run(1), run(2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


def test_a_failed_write_of_the_cache_neither_ends_the_run_nor_leaves_old_code(tmp_path):
    def run(size, limit="unlimited"):
        (tmp_path / "callee.py").write_text(CALLEE.format(size))
        (tmp_path / "caller.py").write_text(CALLER + "#" * size)
        command = f"ulimit -f {limit}; '{sys.executable}' -B caller.py"
        return subprocess.check_output(["bash", "-c", command], cwd=tmp_path).split()[0]

    assert [run(1), run(2, limit=2), run(2)] == [b"1", b"2", b"2"]


def test_switching_compilation_off_is_refused_in_one_line():
    command = [sys.executable, "-m", "sevens", "match", "random", "random", "random"]
    ran = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True)
    assert (ran.returncode, ran.stderr.count(b"\n")) == (2, 1)
    assert b"Unset NUMBA_DISABLE_JIT" in ran.stderr


NESTED = """
from sevens.support.compiled import kernel

@kernel
def answer():
    return sum([number * number for number in range(4)])

print(answer(), sum(answer.stats.cache_hits.values()))
"""


def test_a_kernel_with_code_nested_in_it_is_cached_too(tmp_path):
    (tmp_path / "nested.py").write_text(NESTED)
    runs = [subprocess.check_output([sys.executable, "nested.py"], cwd=tmp_path) for _ in range(2)]
    assert [said.split() for said in runs] == [[b"14", b"0"], [b"14", b"1"]]


def test_a_terminal_is_told_once_that_kernels_are_being_compiled(tmp_path):
    import pexpect

    (tmp_path / "nested.py").write_text(NESTED)
    first, second = (pexpect.run(f"{sys.executable} nested.py", 120, cwd=tmp_path) for _ in "12")
    assert (first.count(b"compiling"), second.count(b"compiling")) == (1, 0)


def test_a_callee_is_compiled_once_for_every_integer_and_stays_plain_python():
    import numba
    import numpy as np

    from sevens.support.callees import _CALLEES
    from sevens.support.compiled import inlined

    @inlined
    def doubled(number):
        return 2 * number

    @numba.njit
    def caller(small):
        return doubled(3) + doubled(4) + doubled(small[0]) + doubled(len(small))

    assert caller(np.array([100], np.int8)) == 216
    assert _CALLEES[-1].signatures == [(numba.int64,)]
    assert doubled("ab") == "abab"
