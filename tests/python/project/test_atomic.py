import os

import pytest

from geoldp.project.atomic import database_draft, draft_of, write_atomically

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a file away.")


def access(path):
    status = path.stat()
    return status.st_mode & 0o777, status.st_uid, status.st_gid


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    return path


@pytest.mark.parametrize("drafting", [draft_of, database_draft])
def test_a_new_file_keeps_the_access_of_the_old_and_is_never_open_to_more(old, drafting):
    before = access(old)
    with drafting(old) as draft:
        draft.write_text("new")
        assert access(draft.parent) == (0o700, *before[1:])
    assert (old.read_text(), access(old), list(old.parent.iterdir())) == ("new", before, [old])


@pytest.mark.parametrize("drafting", [draft_of, database_draft])
def test_a_failure_leaves_only_the_old_file(old, drafting):
    with pytest.raises(KeyboardInterrupt), drafting(old) as draft:
        draft.write_text("new")
        raise KeyboardInterrupt
    assert (old.read_text(), list(old.parent.iterdir())) == ("old", [old])


@needs_root
@pytest.mark.parametrize(("mode", "kept"), [(0o660, 0o600), (0o664, 0o644)])
def test_where_the_group_cannot_be_kept_no_other_gains_its_rights(old, monkeypatch, mode, kept):
    def refuse(*_, **__):
        raise PermissionError

    old.chmod(mode)
    monkeypatch.setattr(os, "chown", refuse)
    write_atomically(old, "new")
    assert access(old)[0] == kept
