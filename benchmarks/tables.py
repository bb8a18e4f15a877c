"""The benchmarks' results, as Markdown for the terminal and for the manual."""

import re
from typing import NamedTuple


class Row(NamedTuple):
    job: str
    ours: float
    earlier: float | None = None  # in the other checkout
    remark: str = ""  # such as the ratio to a peer
    target: str = ""
    unit: str = "s"

    @classmethod
    def of(cls, job, times, remark="", target=""):
        return cls(job, times.ours, times.earlier, remark, target)


def heading(*columns):
    return f"{line(*columns)}\n{'|---' * len(columns)}|"


def line(*cells):
    return f"| {' | '.join(map(str, cells))} |"


COMPARISON_HEADING = heading("Job", "This checkout", "The other", "Gain", "Remark", "Target")


def compared(row):
    """A line below `COMPARISON_HEADING`. A gain below 1 means that this checkout is the slower."""
    earlier = "" if row.earlier is None else _amount(row.earlier, row.unit)
    gain = "" if row.earlier is None else f"{row.earlier / row.ours:.2f}x"
    return line(row.job, _amount(row.ours, row.unit), earlier, gain, row.remark, row.target)


def write_into(path, part, rows, columns=None):
    """Replace what the page has between the comments that name the part. With `columns`, each row is their cells."""
    if columns is None:
        columns = "Job", "Takes", "Remark"
        rows = [(row.job, _amount(row.ours, row.unit), row.remark) for row in rows]
    lines = [heading(*columns), *(line(*cells) for cells in rows)]
    between = re.compile(rf"(?<=<!-- {part} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page, count = between.subn(lambda _: "\n" + "\n".join(lines) + "\n\n", path.read_text("utf-8"), count=1)
    assert count == 1, f"{path} has no place for {part}"
    path.write_text(page, "utf-8")


def _amount(value, unit):
    if unit == "s" and value < 1:
        return f"{1000 * value:.{1 if value < 0.02 else 0}f} ms"
    return f"{value:.2f} {unit}"
