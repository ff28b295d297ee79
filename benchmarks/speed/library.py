"""The library alone."""

import random
import time
from collections import Counter
from functools import partial

import html5lib
from river import linear_model, multiclass, naive_bayes, neighbors

from benchmarks.speed import rig
from benchmarks.speed.pages import SMALL
from weir_stream import PageClassifier
from weir_stream.address import host_of
from weir_stream.ensemble.classifier import Classifier
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.features.words import words_of
from weir_stream.page.corpus import read_corpus
from weir_stream.page.page import Page
from weir_stream.page.reader import read_page

TAUGHT = 1000
TIMED = 150


def each_ms(work, inputs):
    began = time.process_time()
    for each in inputs:
        work(each)
    return (time.process_time() - began) * 1000 / len(inputs)


def topics(data):
    records = list(read_corpus(data / "topics.jsonl.xz"))
    random.Random(1).shuffle(records)
    return records


def counts(text):
    return Counter(text.lower().split())


def library(data, tuning):
    """Bytes to verdict, beside html5lib with River's own three models, each taught 1,000 pages."""
    pages, classifier = rig.real_pages(data, tuning)[:TIMED], Classifier.starter(ModelSettings())
    stock = (
        naive_bayes.MultinomialNB(),
        multiclass.OneVsRestClassifier(linear_model.Perceptron()),
        neighbors.KNNClassifier(engine=neighbors.LazySearch(window_size=TAUGHT)),
    )
    for record in topics(data)[:TAUGHT]:
        for model in stock:
            model.learn_one(counts(record.page.body), record.label)

    def plainly(body):
        root = html5lib.parse(body, namespaceHTMLElements=False)
        for hidden in (*root.iter("script"), *root.iter("style")):
            hidden.text = ""
        terms = counts(" ".join(root.itertext()))
        return [model.predict_proba_one(terms) for model in stock]

    classifier.verdict(read_page(b"<p>Warm up"))
    ours, theirs = each_ms(lambda body: classifier.verdict(read_page(body)), pages), each_ms(plainly, pages)
    print(f"{len(pages)} pages: Weir {ours:.2f} ms, stock {theirs:.0f} ms: {theirs / ours:.0f}x less")


def inputs(data, tuning):
    """`PageClassifier.classify`, from a host's name to megabytes of text. The least of three rounds."""
    records, pages = topics(data), rig.real_pages(data, tuning)
    some = [record.page for record in records[:TIMED]]
    starts = [" ".join(page.body.split()[:3]) for page in some]
    hosts = [f"https://{host_of(page.url)}/" for page in some]
    kinds = {
        "a host's name": [{"url": host} for host in hosts],
        "three words": [{"text": start} for start in starts],
        "a front page with only a title": [
            {"html": f"<title>{start}</title><p>Loading", "url": host}
            for start, host in zip(starts, hosts, strict=True)
        ],
        "a page's text": [{"text": page.body} for page in some],
        "HTML under 100 KB": [{"html": page} for page in pages if len(page) < SMALL][:TIMED],
        "larger HTML": [{"html": page} for page in pages if len(page) >= SMALL][:TIMED],
        "10 MB of text": [{"text": " ".join(record.page.body for record in records)[: 10**7]}],
    }
    for title, given in kinds.items():
        plain, explained = (
            min(each_ms(partial(classify, PageClassifier(), evidence), given) for _ in range(3))
            for evidence in (False, True)
        )
        print(f"{title:32}{plain:7.2f} ms, with evidence {explained:7.2f} ms")


def classify(model, evidence, given):
    return model.classify(**given, evidence=evidence)


def labels(data, tuning):
    """A verdict after 100,000 labels, against one after 1,000. Each label mixes two real pages of a topic."""
    records, chance, by_topic = topics(data), random.Random(2), {}
    for record in records:
        by_topic.setdefault(record.label, []).append(record.page.body)
    classifiers = {1000: Classifier.starter(ModelSettings()), 100_000: Classifier.starter(ModelSettings())}
    for count, classifier in classifiers.items():
        for number in range(count):
            topic = records[number % len(records)].label
            body = " ".join(text[:1200] for text in chance.sample(by_topic[topic], 2))
            classifier.learn(words_of(Page(body=body)), topic, f"https://site{number}.example/")
    pages = [read_page(body) for body in rig.real_pages(data, tuning)]
    turns = [
        [each_ms(classifier.verdict, pages[turn::5]) for classifier in classifiers.values()]
        for turn in range(5)
    ]
    few, many = (sum(column) / 5 for column in zip(*turns, strict=True))
    print(f"after 1,000 labels {few:.2f} ms, after 100,000 {many:.2f} ms: {many / few:.2f}x")
