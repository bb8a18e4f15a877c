import math
from decimal import ROUND_FLOOR, Decimal

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from rangescope.birdnet.statuses import REASONS
from rangescope.exports.birdnet.new_cells import verdict_texts


@given(st.floats(0, 1, width=32), st.sampled_from(REASONS), st.booleans())
@example(1.0, REASONS[0], False)
@example(0.0, REASONS[0], True)
@example(math.nan, REASONS[-1], True)
def test_a_score_is_written_rounded_down_to_six_decimals(score, reason, with_comma):
    figures = "" if math.isnan(score) else f"{Decimal(abs(score)).quantize(Decimal('0.000001'), ROUND_FLOOR):f}"
    (text,) = verdict_texts(np.array([score], np.float32), np.array([REASONS.index(reason)]), ";", with_comma)
    assert text.split(";") == ["", figures.replace(".", ",") if with_comma else figures, reason.status, reason]
