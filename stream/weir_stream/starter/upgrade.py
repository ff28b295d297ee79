"""Opens a starter that an earlier `weir starter` built."""

import msgspec
import numpy as np

from weir_stream import packing
from weir_stream.features.features import TERMS
from weir_stream.features.table import unit
from weir_stream.models.naive_bayes import NaiveBayes
from weir_stream.starter.starter import POINT_DIMENSIONS, Card, term_shares

OLDEST_FORMAT = 2


def upgraded(card: Card, arrays: packing.Arrays) -> packing.Arrays:
    """Format 2 has each topic's counts of terms and its clusters of pages. Only their sums are needed."""
    if card.version > OLDEST_FORMAT:
        return arrays
    bayes, knn = NaiveBayes(n_features=TERMS, dtype="float32"), packing.part("knn", arrays)
    bayes.load_arrays(packing.part("bayes", arrays), card.categories)
    clustered = msgspec.json.decode(knn["names"].tobytes())[2]
    points = knn["points"].reshape(-1, POINT_DIMENSIONS + len(card.categories))[:, :POINT_DIMENSIONS]
    topics = np.array(clustered, str).take(knn["classes"])
    return {
        **arrays,
        "usual": term_shares(bayes.term_counts()[: arrays["terms"].shape[1]].astype(np.float32)),
        "topic_centres": np.array([unit(points[topics == topic].sum(0)) for topic in card.categories]),
    }
