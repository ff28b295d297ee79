"""How far a label carries. `weir starter` fits these values on pages that its models have not seen."""

import msgspec

FITTED_FORMAT = 2

# A sign's weight depends on the category's pages. It is the sum of these, times: 1, the share of them that
# are front pages, one over their number, the product of those two, and how familiar the starter finds them.
type Slopes = tuple[float, float, float, float, float]


class Signs(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The logits that each sign adds for a page to be in a new category."""

    similarity: Slopes
    """Of the page's point to the mean of the category's pages."""
    words: Slopes
    """Of the page's point to the words that are nearest that mean, which are less scattered than pages."""
    ranking: Slopes
    """How alike the starter ranks all its topics, for the page and for the category's pages."""
    topic: Slopes
    """The starter's probability that they have the same topic."""
    typicality: Slopes
    """Of the page for its own topic, which it should then keep."""
    front: Slopes
    """1 for a site's front page."""
    bias: Slopes


class Fitted(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = FITTED_FORMAT
    new_category: Signs
    lift: float
    """The similarity that one unit of naive Bayes's evidence is worth."""
    alike: float
    """A labelled page decides by half a page that is this similar to it."""
    alike_on_host: float
    """The same, for a page of its own host to which the starter gives the same topic."""


class HarmReach(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How close a text must be for a label to decide its harm by half: anywhere, and on the label's host."""

    version: int = 1
    raising: tuple[float, float]
    lowering: tuple[float, float]
