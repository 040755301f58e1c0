"""Submit files, DAG files and lists as Windows and spreadsheets save them."""

import pytest

from entrypoint.wrappers.submit_files import main

PAIRS = "executable = x\nname = list\nqueue sample, size from $(name).csv\n"


@pytest.fixture
def verdict(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def judge(files, *words):
        for name, content in {"job.sub": PAIRS, "list.csv": "a,1\n", **files}.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        status, said = main(words or ["job.sub"]), capsys.readouterr().err
        assert status == bool(said)
        return said

    return judge


@pytest.mark.parametrize(
    "rows", ["a,1\r\nb,2", "a, 1\n", "a\t1\r\n", "é,1\n", "a,1 and more, too\n", "a,\n", "# a note\na,1\n", ""]
)
def test_a_list_that_htcondor_reads_as_it_was_meant_passes(verdict, rows):
    assert verdict({"list.csv": rows}) == ""


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("\ufeffa,1\n", "byte-order mark in line 1"),
        ("a,1\n\ufeffb,2\n", "byte-order mark in line 2"),
        ("a,1\n".encode("utf-16"), "is UTF-16"),
        ("é,1\n".encode("cp1252"), "line 1 is not UTF-8"),
        ("a,1\rb,2\r", "CR line end"),
        ("a,1\r\n\x1a", "Ctrl-Z in line 2"),
        ("a,1\r\n\r\n", "line 2 is empty"),
        ("a,1\n,\n", "line 2 is empty"),
        ("a;1\n", "semicolons"),
        ("sep=,\na,1\n", "sep="),
        ('"a",1\n', "keeps quotes"),
        ("New York,1\n", "would be read as ['New', 'York,1']"),
        ("a,1,,\n", "empty columns"),
    ],
)
def test_a_list_that_it_would_misread_is_refused_with_the_cause(verdict, rows, cause):
    said = verdict({"list.csv": rows})
    assert said.startswith("condorbox: list.csv") and cause in said


def test_a_header_that_is_skipped_is_not_judged(verdict):
    skipping, header = {"job.sub": "queue a, b from [1:] list.csv"}, 'Sample ID,"Size"\n'
    assert verdict(skipping | {"list.csv": f"{header}a,1\n"}) == ""
    assert "line 2 would be read" in verdict(skipping | {"list.csv": f"{header}New York,1\n"})


def test_a_list_of_arguments_may_hold_quotes_and_spaces(verdict):
    assert verdict({"job.sub": "queue arguments from l.txt", "l.txt": "\"a 'b c'\"\nd; e\n"}) == ""


def test_files_are_followed_wherever_they_are_named(verdict):
    marked = {"marked": "\ufeffa"}
    assert "marked has" in verdict(marked | {"job.sub": "include : job.sub\ninclude : marked\n"})
    assert "marked has" in verdict(marked | {"a.dag": "SPLICE s b.dag\r\n", "b.dag": "INCLUDE marked\r\n"}, "a.dag")
    assert "marked has" in verdict(marked, "executable=x", "-queue", "f", "from", "marked")
    assert "marked has" in verdict(marked | {"job.sub": "queue from $(f)"}, "job.sub", "f=marked")
    assert verdict(marked, "job.sub", "-dump", "marked") == ""
