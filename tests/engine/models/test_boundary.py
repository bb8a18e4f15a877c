"""Code outside models/ asks what a model can do, and never which kind it is."""

import ast
from dataclasses import fields
from pathlib import Path

from rangescope.models.card import ModelInfo

ROOT = Path(__file__).resolve().parents[3]
ENGINE = ROOT / "engine/rangescope"


def nodes_outside(*folders):
    for path in [*ENGINE.rglob("*.py"), *(ROOT / "app").rglob("*.py")]:
        if not any(path.is_relative_to(ENGINE / folder) for folder in folders):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                yield f"{path.relative_to(ROOT)}:{getattr(node, 'lineno', 0)}", node


def test_only_training_names_a_kind_of_evaluator():
    """Training builds them, so it must."""
    offenders = [
        place
        for place, node in nodes_outside("models", "training")
        if isinstance(node, ast.ImportFrom)
        and any(name.name.endswith("Evaluator") and name.name != "Evaluator" for name in node.names)
    ]
    assert offenders == []


def test_nothing_asks_for_an_evaluators_kind_or_reads_it_without_its_limits():
    offenders = [
        place
        for place, node in nodes_outside("models")
        if isinstance(node, ast.Attribute)
        and node.attr in ("kind", "read")
        and ast.unparse(node.value).endswith("evaluator")
    ]
    assert offenders == []


def test_a_season_is_only_ever_a_name():
    """Whether a model is weekly, partial, costly or fine is a capability of its own."""
    assert "season" not in [field.name for field in fields(ModelInfo)]
    offenders = [
        place
        for place, node in nodes_outside("models", "api")
        if isinstance(node, ast.Attribute) and ast.unparse(node).endswith("periods.season")
    ]
    assert offenders == []
