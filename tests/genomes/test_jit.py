from tests.support import python

KERNEL = """
from genomes.jit import kernel
from package.part import answer

@kernel
def ask():
    return answer()
"""
PART = "from genomes.jit import inline\n\n@inline\ndef answer():\n    return {}\n"
ASK = "from package.main import ask; print(ask(), len(ask.stats.cache_hits))"


def make_package(folder, answer):
    (folder / "package").mkdir(exist_ok=True)
    (folder / "package/part.py").write_text(PART.format(answer))
    if not (folder / "package/main.py").exists():
        (folder / "package/main.py").write_text(KERNEL)


def test_the_cache_is_used_and_sees_an_edit_to_a_helper_in_another_file(tmp_path):
    make_package(tmp_path, 1)
    assert [python("-c", ASK, cwd=tmp_path) for _ in range(2)] == ["1 0\n", "1 1\n"]
    make_package(tmp_path, 22)
    assert python("-c", ASK, cwd=tmp_path) == "22 0\n"


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    make_package(tmp_path, 1)
    # Files in place of the folders stop even an administrator from writing there.
    blocked = tmp_path / "package/__pycache__"
    blocked.write_text("")
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert [python("-c", ASK, cwd=tmp_path, **nowhere) for _ in range(2)] == ["1 0\n", "1 0\n"]
