"""The worker's scheduler, stepped by hand with made-up jobs, so that nothing depends on timing."""

import threading
from dataclasses import dataclass
from itertools import count

import pytest

from rangescope.errors import InputError, NotDownloadedError
from rangescope_app.worker import messages as m
from rangescope_app.worker.messages import Done, Envelope, Failure, Request, Urgency
from rangescope_app.worker.scheduler import Scheduler

PATIENCE_SECONDS = 60


def request(urgency, work, writes=False):
    """One whose handler is `work(reply)`."""

    @dataclass(frozen=True)
    class MadeUp(Request):
        pass

    MadeUp.urgency = urgency
    MadeUp.writes = writes
    MadeUp.work = staticmethod(work)
    return MadeUp()


class Bench:
    def __init__(self):
        self.sent = []
        self.scheduler = Scheduler(lambda request, reply: request.work(reply), self.sent.append)
        self._tickets = count()

    def submit(self, channel, content):
        self.scheduler.submit(Envelope(channel, next(self._tickets), content))

    def ask(self, channel, urgency, *replies):
        self.submit(channel, request(urgency, lambda _: iter(replies)))

    def run(self):
        while not self.scheduler.idle:
            self.scheduler.step()

    @property
    def replies(self):
        return [envelope.content for envelope in self.sent if isinstance(envelope.content, str)]


@pytest.fixture
def bench():
    return Bench()


def test_a_click_comes_before_the_visible_week_then_finer_cells_then_the_year(bench):
    bench.ask("year", m.OtherWeeks.urgency, "year 1", "year 2")
    bench.ask("finer", m.FinerFrame.urgency, "finer 1", "finer 2")
    bench.ask("visible", m.VisibleFrame.urgency, "visible 1", "visible 2")
    bench.ask("place", m.AskPlace.urgency, "click")
    bench.run()
    assert bench.replies == ["click", "visible 1", "visible 2", "finer 1", "finer 2", "year 1", "year 2"]


def test_an_urgent_job_interrupts_at_the_next_pause_and_the_other_then_goes_on(bench):
    bench.ask("year", Urgency.REST_OF_YEAR, "week 1", "week 2", "week 3")
    bench.scheduler.step()
    bench.ask("place", Urgency.ANSWER, None, None, "click")
    bench.run()
    assert bench.replies == ["week 1", "click", "week 2", "week 3"]


def test_an_areas_list_follows_the_picture_and_does_not_wait_for_finer_cells(bench):
    bench.ask("finer", m.FinerFrame.urgency, "finer 1", "finer 2")
    bench.ask("area", m.AskArea.urgency, None, None, "list")
    bench.ask("visible", m.VisibleFrame.urgency, "picture")
    bench.run()
    assert bench.replies == ["picture", "list", "finer 1", "finer 2"]


def test_a_job_that_lowers_its_urgency_lets_others_pass(bench):
    bench.ask("behind", Urgency.BEHIND, "other tiles")
    bench.ask("year", Urgency.REST_OF_YEAR, "week 1", "week 2")
    bench.ask("list", Urgency.SLOW_ANSWER, "ranking")
    bench.ask("visible", Urgency.PICTURE, "draft", Urgency.PAST_A_DRAFT, "exact")
    bench.run()
    contents = [envelope.content for envelope in bench.sent if not isinstance(envelope.content, Done)]
    assert contents == ["draft", "ranking", "exact", "week 1", "week 2", "other tiles"]


def test_equally_urgent_jobs_take_turns(bench):
    bench.ask("first map", Urgency.PICTURE, "a1", "a2", "a3")
    bench.ask("second map", Urgency.PICTURE, "b1", "b2")
    bench.run()
    assert bench.replies == ["a1", "b1", "a2", "b2", "a3"]


def test_the_newest_request_on_a_channel_wins(bench):
    bench.ask("visible", Urgency.PICTURE, "week 10, coarse", "week 10")
    bench.scheduler.step()
    bench.ask("visible", Urgency.PICTURE, "week 20")
    bench.ask("visible", Urgency.PICTURE, "week 30")
    bench.run()
    assert [(sent.ticket, sent.content) for sent in bench.sent] == [(0, "week 10, coarse"), (2, "week 30"), (2, Done())]


def test_none_cancels_a_job_and_lets_it_tidy_up(bench):
    tidied = []

    def work(_):
        try:
            yield "begun"
            yield "finished"
        finally:
            tidied.append(True)

    bench.submit("export", request(Urgency.PICTURE, work))
    bench.scheduler.step()
    bench.submit("export", None)
    bench.run()
    assert [sent.content for sent in bench.sent] == ["begun"]
    assert tidied


def test_a_job_that_cannot_pause_stops_at_its_next_reply_once_superseded(bench):
    def work(reply):
        reply("10%")
        bench.submit("export", None)
        reply("20%")
        yield "finished"

    bench.submit("export", request(Urgency.PICTURE, work))
    bench.run()
    assert [sent.content for sent in bench.sent] == ["10%"]


def test_a_job_on_its_own_thread_holds_nothing_up_and_is_waited_for_if_it_writes(bench):
    begun = threading.Event()
    may_go_on = threading.Event()

    def download(_):
        begun.set()
        may_go_on.wait(PATIENCE_SECONDS)
        yield "downloaded"

    bench.submit("download", request(Urgency.OWN_THREAD, download, writes=True))
    bench.ask("year", Urgency.REST_OF_YEAR, "week 1")
    bench.run()
    assert begun.wait(PATIENCE_SECONDS)
    assert bench.replies == ["week 1"]

    quitting = threading.Thread(target=bench.scheduler.cancel_all)
    quitting.start()
    quitting.join(0.05)
    assert quitting.is_alive()
    may_go_on.set()
    quitting.join(PATIENCE_SECONDS)
    assert not quitting.is_alive()


@pytest.mark.parametrize(
    ("error", "words", "has_log"),
    [
        (InputError("Week 53 is outside 1 to 48."), "Week 53 is outside 1 to 48.", False),
        (NotDownloadedError("It is not downloaded."), "It is not downloaded. Model > Use > Models…", False),
        (InputError("Switch it on.", options=["local_habitat"]), "Switch it on. See Model > Local habitat.", False),
        (KeyError("oops"), "Something went wrong inside Rangescope", True),
    ],
)
def test_a_failure_gets_the_windows_hint_and_other_jobs_go_on(bench, error, words, has_log):
    def work(_):
        raise error

    bench.submit("faulty", request(Urgency.ANSWER, work))
    bench.ask("visible", Urgency.PICTURE, "frame")
    bench.run()
    failure = bench.sent[0].content
    assert isinstance(failure, Failure)
    assert failure.message.startswith(words)
    assert bool(failure.log) == has_log
    assert bench.replies == ["frame"]
