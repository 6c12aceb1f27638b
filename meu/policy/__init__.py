"""A rule for when to stop: the face that users see, and what an engine must put behind it."""

from meu.policy.face import Policy
from meu.policy.outcomes import Outcomes

__all__ = ["Outcomes", "Policy"]
