"""Publishing recorded events again, on the public topics only. The recorder stores none of those."""

from stillwatch_host.replay.plan import Plan, plan
from stillwatch_host.replay.session import replay
from stillwatch_host.replay.timeline import timed_messages

__all__ = ["Plan", "plan", "replay", "timed_messages"]
