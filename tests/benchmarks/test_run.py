from benchmarks.run import benchmarks_in, report
from tests.rigs.paths import CHECKOUT

ROOT = CHECKOUT
SCRIPT = 'from benchmarks.rows import row\nif __name__ == "__main__":\n    {}\n'


def test_rows_are_gathered_in_one_table_even_from_a_benchmark_that_fails(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    (folder := tmp_path / "trials").mkdir()
    (folder / "a.py").write_text(SCRIPT.format('row("page", 1234.5, "ms", at_most=50); exit(3)'))
    (folder / "b.py").write_text(SCRIPT.format('row("speed", 6.04, "x", at_least=6)'))
    (folder / "helper.py").write_text("import benchmarks.rows\n")
    assert not report(folder, benchmarks_in(folder))
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("|")]
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]] == [
        ["a", "page", "1,234 ms", "at most 50 ms", "MISSED"],
        ["a", "stopped with status 3", "", "", "FAILED"],
        ["b", "speed", "6.04x", "at least 6x", "met"],
    ]


def test_a_name_may_bring_arguments(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    (folder := tmp_path / "trials").mkdir()
    (folder / "a.py").write_text(SCRIPT.format("import sys; row(sys.argv[2], 1)"))
    assert report(folder, ["a --video 'my drive.mp4'"])
    assert "| my drive.mp4 |" in capsys.readouterr().out


def test_every_benchmark_that_needs_neither_root_nor_footage_is_in_the_table():
    scripts = {path.stem for path in (ROOT / "benchmarks").glob("*.py") if '"__main__"' in path.read_text()}
    left_out = {"run", "daemon_probe", "virtual_camera", "events", "fit_classifier"}
    assert scripts - set(benchmarks_in(ROOT / "benchmarks")) <= left_out
