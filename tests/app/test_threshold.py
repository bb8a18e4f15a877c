"""Each model's own default threshold, and the user's."""

from PySide6.QtCore import Qt

from rangescope_app.window.state import MapComparison

Key = Qt.Key


def type_threshold(user, text):
    box = user.window.sidebar.threshold.box
    user.fill_in(box, text)
    user.qtbot.keyClick(box, Key.Key_Return)


def test_the_models_default_is_shown_and_used_alike(user, starter):
    control = user.window.sidebar.threshold
    user.click_map(51, 13)
    assert user.state.threshold is None
    assert control.box.text() == f"{starter.threshold:g}"
    assert not control.reset.isVisible()
    assert len(user.listed()) == (starter.predict(*user.state.place, 22) >= starter.threshold).sum()

    user.press(Key.Key_O)
    assert user.map.scene.outline_at == starter.threshold
    user.choose("layer", "Richness")
    assert user.session.main.subject.layer.threshold == starter.threshold


def test_the_users_threshold_lasts_until_it_is_reset(user, starter):
    control = user.window.sidebar.threshold
    type_threshold(user, "0,25")
    assert user.state.threshold == 0.25
    for nonsense in ("2", "-0.1", "many", "nan"):
        type_threshold(user, nonsense)
        assert (user.state.threshold, control.box.text()) == (0.25, "0.25")
    user.click(control.reset)
    assert (user.state.threshold, control.box.text()) == (None, f"{starter.threshold:g}")


def test_the_slider_steps_off_the_default_and_back_on(user, starter):
    user.window.sidebar.threshold.slider.setFocus()
    user.press(Key.Key_Right)
    assert starter.threshold < user.state.threshold <= 2 * starter.threshold
    assert user.state.week == 22
    user.press(Key.Key_Left)
    assert user.state.threshold is None


def test_another_model_has_its_own_threshold(user, plain_path):
    type_threshold(user, "0.25")
    user.session.store.update(comparison=MapComparison(str(plain_path), "Hirundo rustica"))
    user.wait(lambda: user.session.second.info)
    assert (user.session.main.threshold, user.session.second.threshold) == (0.25, 0.03)

    user.window.opener.open(str(plain_path))
    user.wait(lambda: user.state.model == str(plain_path) and user.session.main.info)
    assert (user.state.threshold, user.window.sidebar.threshold.box.text()) == (None, "0.03")
