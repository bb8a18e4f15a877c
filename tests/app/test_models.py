from PySide6.QtCore import Qt
from typer.testing import CliRunner

from rangescope.models.registry import listing
from rangescope_app.cli.main import app
from rangescope_app.window import storage
from rangescope_app.window.dialogs.models import ModelsDialog

NAME = "birdnet-3.0.4"


def models(*arguments, answer=None):
    return CliRunner().invoke(app, ["models", *map(str, arguments)], input=answer, catch_exceptions=False)


def opened(user):
    user.window.dialogs.show_models(NAME)
    return user.window.findChild(ModelsDialog)


def test_the_command_shows_size_and_licence_before_it_downloads(releases, plain_path):
    assert "not downloaded, recommended" in models("list").output and "Apache-2.0" in models("show", NAME).output
    declined = models("download", answer="n\n")
    assert "MB from github.com" in declined.output and "Apache-2.0" in declined.output and not releases.asked
    assert models("download", answer="y\n").exit_code == 0 and listing.entry(NAME).is_ready
    assert "--model mine" in models("import", plain_path, "--name", "mine").output
    assert models("remove", "mine", answer="n\n").exit_code == 1 and "mine" in models().output
    assert models("remove", "mine", "--yes").exit_code == 0 and "mine" not in models().output


def test_the_first_launch_offers_the_official_model_once_and_the_choice_is_remembered(open_window, releases, tmp_path):
    path = tmp_path / "settings.json"
    user = open_window(path=path)
    user.window.mention_the_official_model()
    user.wait_for_map()
    assert storage.read_settings(path)[0].official_model_mentioned
    user.click(user.window.banner.take_up)
    dialog = user.window.findChild(ModelsDialog)
    assert (
        "Apache-2.0" in dialog.card.toPlainText() and dialog.use.text().startswith("Download 1") and not releases.asked
    )
    releases.fault = "corrupt"
    user.click(dialog.use)
    user.wait(lambda: "published hash" in dialog.message.text())
    releases.fault = None
    user.click(dialog.use)
    user.wait(lambda: user.state.model == NAME and user.session.picture_ready)
    user.window.close()
    again = open_window(storage.read_settings(path)[0], path)
    again.wait(lambda: again.session.main.info)
    assert len(again.session.main.info.species) == 14_082

    dialog = opened(again)
    again.click(dialog.remove)
    assert again.state.model == "starter" and not listing.entry(NAME).is_ready
    again.window.mention_the_official_model()
    assert not again.window.banner.isVisible()


def test_cancelling_or_closing_during_a_download_leaves_nothing(user, releases, models_folder):
    dialog = opened(user)
    for stop in (lambda: user.qtbot.keyClick(dialog, Qt.Key.Key_Escape), user.window.close):
        releases.may_finish.clear()
        user.click(dialog.use)
        user.wait(lambda: dialog.job.result)
        stop()
        releases.may_finish.set()
        user.wait(lambda: not any(models_folder.iterdir()))
    assert user.state.model == "starter"


def test_switching_models_during_a_download(user, releases):
    dialog = opened(user)
    releases.may_finish.clear()
    user.click(dialog.use)
    user.wait(lambda: dialog.job.result)
    user.session.store.update(model="mitree")
    user.wait(lambda: user.session.periods.season)
    releases.may_finish.set()
    user.wait(lambda: user.state.model == NAME)
    assert listing.entry(NAME).status == "downloaded"


def test_importing_a_good_file_and_a_bad_one(user, releases, plain_path, tmp_path):
    dialog = opened(user)
    (tmp_path / "bad.onnx").write_text("not a model")
    dialog.import_file(str(tmp_path / "bad.onnx"))
    user.wait(lambda: "not an ONNX file" in dialog.message.text())
    dialog.import_file(str(plain_path))
    user.wait(lambda: dialog.entry.status == "imported")
    user.click(dialog.use)
    user.wait(lambda: user.state.model == "model" and user.session.picture_ready)
