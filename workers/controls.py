"""The control worker: a failed run takes its Controls out of Executed."""

from application.enforcement import enforce
from application.lag import CONTROLS
from application.ports import Services
from application.work import Actor, execute
from domain.event import Recorded
from domain.run import RunCompleted, changes_controls
from workers.follower import Handler


def control_handler(services: Services) -> Handler:
    def handle(recorded: Recorded) -> None:
        if changes_controls(recorded.data):
            execute(services, Actor.because_of(recorded), enforce, recorded.subject)

    return Handler(CONTROLS, (RunCompleted,), handle)
