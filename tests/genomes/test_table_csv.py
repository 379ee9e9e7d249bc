import pytest

import evo
from genomes import Controller, InputError
from worlds.botworld import Tartarus

(ROLE,) = Tartarus().roles
HEADER = "state,sensors,action,next_state\n"
CLEAN = HEADER + "1,00000000,forward,0\n1,10000022,wait,1\n0,01000022,left,1"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n",
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").upper(),
        "My dozer,,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("00000000", "0").replace("01000022", "1000022"),
        "\n".join(
            ",".join(f'"{cell}"' for cell in line.split(",")[::-1]) + ",note" for line in CLEAN.split("\n")
        ),
        CLEAN + "\n# a comment\n0.0,1000022.0,left,1.0",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(text, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert str(evo.load(tmp_path / "t.csv")) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no rows"),
        (CLEAN + "\n0,01000022,right,1", "line 5: state 0 with sensors 01000022 already has a different row"),
        (CLEAN + "\n0,0100002x,left,1", "line 5: sensors should be 8 digits"),
        (CLEAN + "\n0,0100002200,left,1", "line 5: sensors should be 8 digits"),
        (CLEAN + "\n0,00000000,eat,1", "line 5: unknown action 'eat'"),
        (CLEAN + "\n0,00000000,left", "line 5: next_state is empty"),
        (CLEAN + "\n=1+1,00000000,left,0", "line 5: a state is a whole number or a word"),
        (CLEAN + "\n#REF!,00000000,left,0", "line 5: a state is"),
        (HEADER + "0,0101,left,0", "the task has 8 sensors"),
        ("state,sensors,move,next_state\n0,00000000,left,0", "expected a header line"),
        (HEADER + "".join(f"{n},00000000,left,0\n" for n in range(2000)), "at most 1024 states"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_tables_are_refused_with_their_line(text, message, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=rf"t\.csv: .*{message}"):
        evo.load(tmp_path / "t.csv")


def test_rows_that_one_task_never_meets_are_kept_for_another():
    pair = Tartarus(dozers=2)
    table = evo.show("hand-written", pair, "table")
    read_for_one = Controller.parse(table, ROLE)
    assert evo.score(read_for_one, pair, cases=200) == evo.score("hand-written", pair, cases=200)


def test_memory_and_randomness_have_no_table():
    for text in ("random3", "store0(add(recall0, 1))"):
        with pytest.raises(InputError, match="cannot be written as a table"):
            Controller.parse(text, ROLE).table()
