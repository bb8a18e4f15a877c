import errno

import pytest

from rangescope.errors import OutputError
from rangescope.files import atomic_write


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    target = tmp_path / "é range.txt"
    target.write_text("earlier")
    with pytest.raises(OutputError, match="No space left"), atomic_write(target, overwrite=True) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert list(tmp_path.iterdir()) == [target] and target.read_text() == "earlier"


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    target = tmp_path / "out.txt"
    with pytest.raises(OutputError, match="already exists"), atomic_write(target, overwrite=False) as draft:
        draft.write_text("ours")
        target.write_text("theirs")
    assert target.read_text() == "theirs"
