"""The ensemble at work: pages in, verdicts out, and labels learnt one at a time."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from weir_stream import packing
from weir_stream.ensemble.abstain import THIN
from weir_stream.ensemble.accuracy import RunningAccuracy
from weir_stream.ensemble.explanation import Stage, leading, steps_to
from weir_stream.ensemble.fingerprint import fingerprint
from weir_stream.ensemble.harms import Harms, Taught
from weir_stream.ensemble.host_labels import HostLabels
from weir_stream.ensemble.output import distribution
from weir_stream.ensemble.page_harms import PageHarms, page_harms
from weir_stream.ensemble.prior import Names
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.ensemble.topics import PageTopics, Topics
from weir_stream.ensemble.weighting import Ensemble
from weir_stream.errors import NotFound
from weir_stream.features.bag import Bag
from weir_stream.features.features import Features, Featuriser
from weir_stream.features.lexicon import Derived, Lexicon
from weir_stream.features.words import Words
from weir_stream.models.term_model import Scores, softmax
from weir_stream.page.page import Page
from weir_stream.starter.files import load_fitted, load_harm_model, load_harm_reach, load_starter, load_table
from weir_stream.starter.harm_model import HarmModel
from weir_stream.starter.host_model import load_host_model
from weir_stream.starter.starter import Starter
from weir_stream.verdict import HARMS, SURE_HARM, Evidence, Source, Verdict

_FORMAT = 4
# A starter that was built before harms had models of their own has them among its topics. They go to these.
_TOPICS_OF_HARMS = {"adult": "entertainment", "gambling": "games"}
# The most that an unsure share of a category can say for the harm of its name.
_UNSURE_HARM = 0.49
# A label that moves a harm's probability this far is the one to name.
_TELLING_MOVE = 0.25


class _Snapshot(msgspec.Struct, kw_only=True):
    version: int = _FORMAT
    names: Names
    derived: Derived | None
    ensemble: Ensemble
    hosts: HostLabels
    harms: Taught | None


class Classifier:
    """The starter plus the labels that it has been given, in order. Verdicts change nothing in it.

    >>> from weir_stream.features.words import words_of
    >>> classifier = Classifier.starter(ModelSettings())
    >>> classifier.verdict(Page(body="Roulette, slots and poker. Bet now for a bonus.")).category
    'gambling'
    >>> classifier.learn(words_of(Page(body="knitting yarn wool needles crochet")), "crafts")
    >>> classifier.verdict(Page(body="How to knit a scarf from soft merino wool")).category
    'crafts'
    """

    def __init__(
        self,
        settings: ModelSettings,
        starter: Starter | None,
        derived: Derived | None = None,
        harms: HarmModel | None = None,
    ) -> None:
        """`harms` stands in for the harm models of the settings' starter."""
        self._derived = derived
        lexicon = Lexicon(settings.text, starter.card.derived if starter else derived)
        featurise = self._featurise = Featuriser(load_table(settings), settings.text, lexicon)
        self._starter = starter
        self._topics = Topics(
            settings,
            starter,
            load_fitted(settings),
            lambda name: featurise(Page(title=name, body=name)).vector,
        )
        self._harms = (
            Harms(harms or load_harm_model(settings), load_harm_reach(settings), settings.window)
            if starter
            else None
        )
        self._host_model = load_host_model(settings)
        for harm in starter.card.categories[: starter.card.harms] if starter else ():
            self._topics.members.rename(harm, _TOPICS_OF_HARMS[harm])

    @classmethod
    def starter(cls, settings: ModelSettings) -> "Classifier":
        return cls(settings, load_starter(settings))

    @classmethod
    def blank(cls, settings: ModelSettings, derived: Derived | None = None) -> "Classifier":
        """Has no categories. `derived` is the stop list and the terms that a `Lexicon` took from a corpus."""
        return cls(settings, None, derived)

    fingerprint = staticmethod(fingerprint)

    @property
    def categories(self) -> list[str]:
        return list(dict.fromkeys([*self.harms, *self._topics.categories]))

    @property
    def harms(self) -> list[str]:
        """Those of the categories that are harms."""
        return [name for name in dict.fromkeys(self._harms.taught.names if self._harms else ()) if name]

    def harms_of(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """The probability of each harm in each of some short texts, such as searches or a feed's items."""
        if not (self._harms and texts):
            return [{} for _ in texts]
        chances = self._harms.probabilities(self._harms.model.read.texts(texts))
        return list(map(self._harms.named, chances.tolist()))

    def harms_of_host(self, host: str) -> dict[str, float]:
        """By its name alone. Safe while another thread is learning."""
        found = self._host_model.harms(host)
        return self._harms.named([found.get(harm, 0.0) for harm in HARMS]) if self._harms else {}

    def verdict(self, page: Page | Words, explain: bool = False) -> Verdict:
        features = self._features(page)
        topics = self._topics.judge(features) if self._topics.categories else None
        harms = page_harms(page, features, self._harms, self._host_model) if self._harms else None
        verdict = self._combined(topics, harms)
        steps, decided_by = steps_to(verdict.category, self._stages(features, verdict, topics, harms))
        evidence = None
        if explain:
            evidence = replace(
                self._evidence(features, verdict, topics, harms), decided_by=decided_by, steps=steps
            )
        return replace(verdict, decided_by=decided_by.unnamed(), evidence=evidence)

    def _named(
        self, shares: Scores | None, chances: Scores | None, unsure: bool
    ) -> tuple[dict[str, float], dict[str, float]]:
        """The probabilities of the harms and of the topics, by name."""
        harms = self._harms.named(chances.tolist()) if self._harms and chances is not None else {}
        topics = {} if shares is None else dict(zip(self._topics.categories, shares.tolist(), strict=True))
        # A user's own category can have a harm's name, and a topic can be merged with a harm.
        for name in harms.keys() & topics.keys():
            harms[name] = max(harms[name], min(topics[name], _UNSURE_HARM) if unsure else topics[name])
        return harms, topics

    def _combined(self, judged: PageTopics | None, found: PageHarms | None) -> Verdict:
        unsure = judged.doubt if judged else "thin"
        harms, topics = self._named(
            judged.final if judged else None, found.chances if found else None, bool(unsure)
        )
        topic = first = leading(topics)
        if first in harms:
            topic = leading({name: share for name, share in topics.items() if name not in harms})
        scores = distribution(harms, topics)
        category = leading(scores)
        # A harm that leads without being sure leaves the verdict unsure, however clear the topic is.
        in_doubt = (
            "" if harms.get(category, 0) >= SURE_HARM else unsure or "disagreement" * (category != first)
        )
        return Verdict(
            category=category,
            confidence=scores.get(category, 0.0),
            scores=scores,
            topic=topic,
            topic_confidence=topics.get(topic, 0.0),
            topic_doubt=unsure or "disagreement" * (topic != first),
            harms=harms,
            doubt=in_doubt,
            neighbours_used=len(judged.heard.neighbours) if judged else 0,
            stopped_by=judged.heard.stopped_by if judged else "",
        )

    def _stages(
        self, features: Features, verdict: Verdict, topics: PageTopics | None, harms: PageHarms | None
    ) -> list[Stage]:
        """The scores that the verdict would have had, had it stopped after each source."""

        def scores(shares: str, row: int) -> dict[str, float]:
            chances = harms.steps[row] if harms else None
            return distribution(
                *self._named(getattr(topics, shares, None), chances, bool(verdict.topic_doubt))
            )

        rated = features.rated_adult and verdict.category in verdict.harms
        origin: Source = "rating" if rated else "starter"
        if topics and harms and topics.final is topics.by_starter and _all_equal(harms.steps.tolist()):
            return [Stage(origin, verdict.scores)]
        stages = [Stage(origin, scores("by_starter", 0))] if self._starter else []
        if topics and topics.with_new is not topics.by_starter:
            claimant = self._topics.categories[(topics.with_new - topics.by_starter).argmax()]
            stages.append(
                Stage("label", scores("with_new", 0), self._topics.made_from(claimant, topics.heard))
            )
        moved = harms.steps[2] - harms.steps[1] if harms else np.zeros(1)
        by_topic = float(np.abs(topics.final - topics.online).max()) if topics else 0.0
        if not (by_topic or moved.any()):
            return [*stages, Stage("online_models", verdict.scores)]
        # Where labels moved both a harm and the topic, the harm is what the decision turns on.
        harm = int(np.abs(moved).argmax())
        by_harm = harms and abs(moved[harm]) > min(by_topic, _TELLING_MOVE)
        label = harms.labels.get(harm, "") if harms and by_harm else topics.label if topics else ""
        return [*stages, Stage("online_models", scores("online", 1)), Stage("label", verdict.scores, label)]

    def _evidence(
        self, features: Features, verdict: Verdict, topics: PageTopics | None, harms: PageHarms | None
    ) -> Evidence:
        """The telling words, the votes and the neighbours of whichever models gave the category."""
        category = verdict.category
        if self._harms and harms and category in verdict.harms:
            harm = self._harms.column(category, harms.chances)
            if harms.chances[harm] >= verdict.harms[category]:
                return self._harms.evidence(harms.read, category, harm)
        return self._topics.evidence(features, topics.heard, category) if topics else Evidence()

    def opinions(self, page: Page | Words) -> dict[str, dict[str, float]]:
        """Each member's probabilities of the topics."""
        if not (topics := self._topics.categories):
            return {name: {} for name in self._topics.ensemble.names}
        rows = self._topics.members.hear(self._features(page), alone=True).opinions
        return {
            name: dict(zip(topics, softmax(row).tolist(), strict=True))
            for name, row in zip(self._topics.ensemble.names, rows, strict=True)
        }

    def learn(self, words: Words, category: str, url: str = "", own: bool = False) -> None:
        """Creates the category if it is new. `url` names the label in the evidence for other pages.

        `own`: if the category has a harm's name, it is still the user's own, and is learnt as a topic too.
        """
        features, topics, harms = self._features(words), self._topics, self._harms
        found = page_harms(words, features, harms, self._host_model) if harms else None
        judged = topics.judge(features) if topics.categories else None
        topics.ensemble.record(category, self._combined(judged, found).category)
        # A thin page's few words are those of every other thin page, so its label stays with its host.
        telling = features.substance >= THIN or not features.host
        if harms and found:
            signs = harms.signs(category, found.chances)
            harms.learn_host(features.host, signs)
            if telling and signs.any():
                # Searches and feed items are judged without an address.
                text = Bag(replace(words, address={}))
                harms.learn_text(harms.model.read.bag(text), signs, url, features.host)
        if own or category in topics.categories or category not in self.harms:
            topics.learn(features, judged.heard if judged else None, category, url, telling)

    def rename(self, old: str, new: str) -> None:
        """Merges the two if `new` exists."""
        self._replace(old, new)

    def remove(self, category: str) -> None:
        self._replace(category, None)

    def standing(self) -> RunningAccuracy:
        return self._topics.ensemble.standing()

    def to_bytes(self) -> bytes | None:
        """All that it has learnt, exactly, or None if it has guests and must be rebuilt from the labels."""
        if (arrays := self._topics.members.to_arrays()) is None:
            return None
        snapshot = _Snapshot(
            names=self._topics.members.prior.names(),
            derived=self._derived,
            ensemble=self._topics.ensemble,
            hosts=self._topics.hosts,
            harms=self._harms.taught if self._harms else None,
        )
        if self._harms:
            arrays = {**arrays, **packing.within("harms", self._harms.to_arrays())}
        return packing.pack(snapshot, arrays)

    @classmethod
    def from_bytes(cls, data: bytes, settings: ModelSettings) -> "Classifier":
        """The settings must have the fingerprint that they had at `to_bytes`."""
        snapshot, arrays = packing.unpack(data, _Snapshot, _FORMAT, "the models' snapshot")
        classifier = cls.starter(settings) if snapshot.names.heirs else cls.blank(settings, snapshot.derived)
        classifier._topics.members.load_arrays(arrays, snapshot.names)
        classifier._topics.ensemble, classifier._topics.hosts = snapshot.ensemble, snapshot.hosts
        if classifier._harms and snapshot.harms:
            classifier._harms.load_arrays(packing.part("harms", arrays), snapshot.harms)
        return classifier

    def _replace(self, old: str, new: str | None) -> None:
        if old not in self.categories:
            raise NotFound(f"there is no category {old!r}")
        if old != new:
            self._topics.rename(old, new)
            if self._harms:
                self._harms.rename(old, new)

    def _features(self, page: Page | Words) -> Features:
        features = self._featurise(page)
        if self._starter and self._starter.is_routine(features):
            return replace(features, substance=min(features.substance, THIN / 2))
        return features


def _all_equal(rows: list[list[float]]) -> bool:
    return rows.count(rows[0]) == len(rows)
