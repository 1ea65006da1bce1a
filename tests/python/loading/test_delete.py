"""`geoldp load --delete` removes a file only after its reports are committed."""

from pathlib import Path

from geoldp.loading.history import History
from geoldp.loading.load import load_files
from geoldp.project import Project
from support.collector import body, report
from support.loading import load, project, save, sql  # noqa: F401


def left():
    return sorted(path.name for path in Path("inbox").iterdir())


def test_loaded_files_go_and_all_others_stay():
    save("inbox/earlier.jsonl", body(report()))
    load("inbox")
    assert left() == ["earlier.jsonl"]
    for name in ["new.jsonl", ".unfinished.jsonl", "notes.txt"]:
        save(f"inbox/{name}", body(report()))
    save("inbox/broken.jsonl", body(report()) + b"{")
    assert "Removed 2 files." in load("inbox", "--delete", exit_code=1)
    assert left() == [".unfinished.jsonl", "broken.jsonl", "notes.txt"]
    assert sql("select count(*) from ldp_reports") == [(2,)]


def test_a_load_that_stops_before_its_commit_removes_nothing(monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    save("inbox/a.jsonl", body(report()))
    monkeypatch.setattr(History, "record", interrupt)
    load("inbox", "--delete", exit_code=1)
    assert left() == ["a.jsonl"] and sql("select count(*) from ldp_reports") == [(0,)]


def test_a_file_that_is_written_to_after_its_commit_stays():
    save("inbox/a.jsonl", first := body(report()))
    said = []

    def say(line):
        said.append(line)
        save("inbox/a.jsonl", first + body(report()))

    load_files(Project.current(), ["inbox"], delete=True, say=say)
    assert left() == ["a.jsonl"] and "has changed" in said[-1]


def test_a_file_that_cannot_be_removed_is_named_and_is_not_loaded_twice(monkeypatch):
    unlink = Path.unlink

    def refuse(path, **options):
        if path.name == "a.jsonl":
            raise PermissionError(13, "Permission denied")
        unlink(path, **options)

    for name in "ab":
        save(f"inbox/{name}.jsonl", body(report()))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refuse)
        assert "a.jsonl was loaded, but cannot be removed" in load("inbox", "--delete", exit_code=1)
    assert left() == ["a.jsonl"]
    load("inbox", "--delete")
    assert left() == [] and sql("select count(*) from ldp_reports") == [(2,)]


def test_an_export_of_tallies_is_never_removed():
    assert "--delete is for report files" in load(save("a.csv", ""), "--tallies", "--delete", exit_code=2)
