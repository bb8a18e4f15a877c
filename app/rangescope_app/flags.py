"""How options are spelled as flags. This imports no job, so that a command loads only its own."""

# The flags that differ from the library's names. A flag that is repeated takes one thing each time.
_FLAGS = {
    "path": "--out",
    "overlays": "--overlay",
    "overlay_opacities": "--overlay-opacity",
    "record_opacities": "--record-opacity",
    "teachers": "--teacher",
    "teacher_weights": "--teacher-weight",
    "baselines": "--baseline",
}


def flag_of(name: str) -> str:
    return _FLAGS.get(name) or "--" + name.replace("_", "-")


def negated(flag: str) -> str:
    return f"--no-{flag.removeprefix('--')}"
