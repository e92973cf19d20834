import pytest

from stillwatch.system.files import FolderLock, write_atomically


def test_a_file_is_replaced_whole_and_is_private_by_default(tmp_path):
    path = tmp_path / "file"
    write_atomically(path, b"old", mode=0o644)
    assert path.stat().st_mode & 0o777 == 0o644
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_failed_write_leaves_no_temporary_file(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        write_atomically(tmp_path / "folder", b"new")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_folder_can_be_locked_again_only_after_release(tmp_path):
    with FolderLock(tmp_path), pytest.raises(BlockingIOError):
        FolderLock(tmp_path)
    FolderLock(tmp_path).close()
