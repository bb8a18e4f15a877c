"""Pairing what is measured at a place with what the regional model predicts there."""

from rangescope.habitat.explanation import Measurement
from rangescope.layers.catalogue import FEATURE_PREFIX, MEASURED_PREFIX
from rangescope.models.card import Feature
from rangescope_app.window.panels.layer_rows import EnvironmentRow, Reading

# The predicted features that add up to a measured layer, where they do not simply have its name.
_PREDICTED_PARTS = {
    "Forest": ("Conifer forest", "Broadleaf and mixed forest"),
    "Open woodland": ("Savanna and open woodland",),
    "Farmland": ("Cropland",),
    "Wetland and lakes": ("Water and wetland",),
    "Bare ground and ice": ("Bare ground", "Snow and ice"),
}


def environment_rows(measured: tuple[Measurement, ...], predicted: dict[Feature, float]) -> list[EnvironmentRow]:
    """A row for each measurement, and then one for each prediction that none of them matches."""
    unmatched = dict(predicted)
    rows = []
    for measurement in measured:
        names = _PREDICTED_PARTS.get(measurement.name, (measurement.name,))
        parts = {feature: unmatched.pop(feature) for feature in predicted if feature.name in names}
        reading = Reading(measurement.text, MEASURED_PREFIX + measurement.name)
        rows.append(EnvironmentRow(measurement.name, reading, _prediction(parts) if parts else None))
    for feature, value in unmatched.items():
        rows.append(EnvironmentRow(feature.name, None, _prediction({feature: value})))
    return rows


def _prediction(parts: dict[Feature, float]) -> Reading:
    """Their sum. A click maps the largest."""
    largest = max(parts, key=parts.__getitem__)
    return Reading(largest.format(sum(parts.values())).replace(" %", "%"), FEATURE_PREFIX + largest.name)
