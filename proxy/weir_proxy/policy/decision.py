"""What the policy does with a request or a page."""

import msgspec

from weir_proxy.policy.model import Action


class Decision(msgspec.Struct, frozen=True):
    action: Action
    cause: str
    """The step that decided, as docs/policy.md names it: `pass`, `rule`, `list`, `category` and so on."""
    category: str
    reason: str
    """For the block page. A site's scripts can read it, so it holds no name or hour that an admin chose."""
    detail: str
    """For the console: which part of which profile decided."""
    list: str = ""
    """The name of the list, if one decided."""
