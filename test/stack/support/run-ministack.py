"""Starts MiniStack with the one thing that its Scheduler lacks: the scheduled time in a target's input."""
import time

from ministack.app import main
from ministack.services import eventbridge

invoke_target = eventbridge._invoke_target


def invoke_with_time(target, event, *rest, **named):
    if event.get("Source") == "aws.scheduler" and target.get("Input"):
        minute = time.strftime("%Y-%m-%dT%H:%M:00Z", time.gmtime(event["Time"]))
        target = {**target, "Input": target["Input"].replace("<aws.scheduler.scheduled-time>", minute)}
    return invoke_target(target, event, *rest, **named)


eventbridge._invoke_target = invoke_with_time
main()
