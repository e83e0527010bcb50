import pytest

from tools.bench import __main__ as bench
from tools.bench import sound


def test_every_benchmark_is_listed_with_its_summary(capsys):
    assert bench.main() == 0
    listing = [line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines()]
    assert ["sound", sound.__doc__.splitlines()[0]] in listing


def test_a_wrong_name_is_refused():
    assert "no benchmark nosuch" in bench.main("nosuch")


@pytest.mark.parametrize(("parts", "status"), [(["fast"], 0), (["slow"], 1), ([], 1)])
def test_the_parts_asked_for_run_and_a_missed_target_fails(tmp_path, monkeypatch, parts, status):
    def fast(data, targets):
        targets.at_most("seconds", 1, 2)

    def slow(data, targets):
        targets.at_most("seconds", 3, 2)

    (tmp_path / "data").mkdir()
    monkeypatch.setattr(sound, "PARTS", (fast, slow))
    assert bench.main("sound", str(tmp_path), *parts) == status
