import subprocess
import sys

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


def test_the_disk_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    def run(size):
        (tmp_path / "callee.py").write_text(CALLEE.format(size))
        return subprocess.check_output([sys.executable, "-B", "caller.py"], cwd=tmp_path).split()

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run(1), run(1), run(2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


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
