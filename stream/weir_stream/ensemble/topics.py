"""The topic of a page: the starter's, as new categories, the online models and like pages change it."""

from typing import NamedTuple

import numpy as np

from weir_stream.ensemble.abstain import THIN, doubt
from weir_stream.ensemble.centroids import Meaning
from weir_stream.ensemble.host_labels import HostLabel, HostLabels, by_host, own_say
from weir_stream.ensemble.members import Members, Predictions
from weir_stream.ensemble.precedents import Reach, nearest
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.ensemble.weighting import Ensemble
from weir_stream.features.features import SMALL, Features
from weir_stream.models.term_model import Scores, softmax
from weir_stream.starter.fitted import Fitted
from weir_stream.starter.starter import Starter
from weir_stream.verdict import Evidence, Neighbour, Vote

_EVIDENCE_WORDS = 8


class PageTopics(NamedTuple):
    """The probability of each topic after each step. A step that had no say repeats the array before it."""

    by_starter: Scores
    with_new: Scores
    online: Scores
    final: Scores
    label: str
    """The address of the labelled page that had most say in the last step."""
    doubt: str
    heard: Predictions


class Topics:
    def __init__(
        self, settings: ModelSettings, starter: Starter | None, fitted: Fitted, meaning: Meaning
    ) -> None:
        # Similarities mean something only in the space that a starter lays out.
        self._reach = Reach(fitted, starter.arrays["usual"]) if starter else None
        self.members = Members(settings, starter, meaning, fitted.new_category)
        self.ensemble = Ensemble.of(self.members.priors)
        self.hosts = HostLabels()

    @property
    def categories(self) -> list[str]:
        return self.members.categories

    def judge(self, features: Features) -> PageTopics:
        heard = self.members.hear(features)
        by_starter = softmax(heard.guess.by_starter)
        with_new = by_starter if heard.guess.scores is heard.guess.by_starter else softmax(heard.guess.scores)
        online = softmax(self.ensemble.pool(heard.opinions)) if self.members.taught else with_new
        final, label, vouched = self._with_labels(online, features, heard)
        at = final.argmax()
        unsure = doubt(features, final.item(at), heard.taught.item(at), vouched)
        return PageTopics(by_starter, with_new, online, final, label, unsure, heard)

    def _with_labels(
        self, shares: Scores, features: Features, heard: Predictions
    ) -> tuple[Scores, str, bool]:
        """Also gives the label that had most say, and whether labels vouch for the page."""
        column, url, vouched = self.categories.index, "", False
        on_host = self.hosts.labels.get(features.host, [])
        if on_host and features.substance < SMALL:
            shares, vouched = by_host(shares, [column(each.category) for each in on_host], own_say(features))
            url = max(on_host, key=lambda each: shares.item(column(each.category))).url
        if not (self._reach and (on_host or heard.neighbours)):
            return shares, url, vouched
        if found := self._reach.followed(
            features, heard.guess, heard.neighbours, on_host, self.ensemble.fairness()
        ):
            label, share = found
            shares = shares * (1 - share)
            shares[column(label.category)] += share
            url = label.url if share > 0.5 or not url else url
            vouched |= share > 0.5 and features.substance >= THIN
        return shares, url, vouched

    def learn(
        self, features: Features, heard: Predictions | None, category: str, url: str, telling: bool
    ) -> None:
        """A page that is not `telling` teaches its host alone."""
        if heard and category in self.categories:
            if telling:
                self.ensemble.update(heard.opinions, self.categories.index(category))
        else:
            self.members.add(category)
            heard = self.members.hear(features)
        self.hosts.learn(features.host, HostLabel.of(heard.guess, category, url))
        if telling:
            # Only the starter's categories are held in check by corrections to the others.
            known = category in self.members.prior.heirs
            boldness = self.ensemble.boldness(category) if known else self.ensemble.fairness()
            self.members.learn(features, heard, category, url, boldness)

    def rename(self, old: str, new: str | None) -> None:
        """Merges the two if `new` exists. None removes the category. It may be a harm, which has a record."""
        if old in self.categories:
            self.members.rename(old, new)
        self.ensemble.rename(old, new)
        self.hosts.rename(old, new)

    def made_from(self, category: str, heard: Predictions) -> str:
        """The address of the nearest labelled page of a new category, or else of its first."""
        centroids = self.members.prior.centroids
        near = (page.url for page, _ in heard.neighbours if page.category == category)
        return next(near, dict(zip(centroids.categories, centroids.urls, strict=True)).get(category, ""))

    def evidence(self, features: Features, heard: Predictions, category: str) -> Evidence:
        members = zip(self.ensemble.names, heard.opinions, self.ensemble.weights(), strict=True)
        pulls = np.bincount(features.places, self.members.pulls(features, category))
        telling = np.argsort(-pulls, kind="stable")[:_EVIDENCE_WORDS].tolist()
        return Evidence(
            votes=[
                Vote(name, self.categories[row.argmax()], float(softmax(row).max()), weight)
                for name, row, weight in members
            ],
            words=[features.bag.word(place) for place in telling if pulls[place] > 0.1 * pulls.max()],
            neighbours=nearest(
                Neighbour(page.category, similarity, page.url) for page, similarity in heard.neighbours
            ),
        )
