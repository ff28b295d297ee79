"""The shipped configuration, rules and dashboards, in a real Prometheus that scrapes a real Weir."""

import json
import math
import re
import shutil
import ssl
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from dashboards.grafana import build
from tests.monitoring.reading import Scrape, exposed, label
from tests.support import needs, pages
from tests.support.origin import HTML
from tests.support.weir import eventually, free_port

ROOT = Path(__file__).parents[2]
FILES = ROOT / "dashboards" / "prometheus"
BOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(build.FOLDER.glob("*.json"))}
VARIABLES = {"$__rate_interval": "5m", "$__range": "10m", "$instance": ".*", "$profile": ".*"}


def rules(name):
    return [rule for group in yaml.safe_load((FILES / name).read_text())["groups"] for rule in group["rules"]]


def promtool(*arguments, **options):
    line = [needs.program("promtool"), *arguments]
    done = subprocess.run(line, capture_output=True, text=True, cwd=FILES, **options)
    assert done.returncode == 0, done.stdout + done.stderr


class Prometheus:
    def __init__(self, address):
        self.client = httpx.Client(base_url=f"http://{address}/api/v1", trust_env=False)

    def ask(self, path, **parameters):
        answer = self.client.get(path, params=parameters).json()
        assert answer["status"] == "success", answer
        return answer["data"]

    def values(self, query):
        return [float(each["value"][1]) for each in self.ask("/query", query=query)["result"]]

    def has_scraped(self):
        with suppress(httpx.TransportError, ValueError):
            return self.values("up") == [1]

    def catch_up(self):
        """Waits for a scrape that began after now, and for the rules to have seen it."""
        for series in ("weir_redis_up", "job:weir_random_sample_pages:max", "instance:weir_pages:rate5m"):
            query = f"timestamp({series}) > {time.time()}"
            eventually(lambda query=query: self.values(query))


@pytest.fixture(scope="module")
def prometheus(weir, tmp_path_factory):
    """With the shipped files. Only the port and the intervals differ."""
    home = shutil.copytree(FILES, tmp_path_factory.mktemp("prometheus") / "etc")
    config = yaml.safe_load((home / "prometheus.yml").read_text())
    config["global"] |= {"scrape_interval": "2s", "evaluation_interval": "500ms"}
    config["scrape_configs"][0]["static_configs"][0]["targets"] = [weir.settings["console"]]
    (home / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"
    line = [needs.program("prometheus"), "--config.file=prometheus.yml", f"--web.listen-address={address}"]
    with subprocess.Popen(
        [*line, "--storage.tsdb.path=data"], cwd=home, stderr=subprocess.DEVNULL
    ) as process:
        try:
            server = Prometheus(address)
            eventually(server.has_scraped, 60)
            yield server
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def busy(weir, origin, prometheus):
    """Prometheus, after it has seen Weir idle and then do some of everything."""
    casino, news = (
        origin.add("https://casino.test/", pages.CASINO),
        origin.add("http://news.test/", pages.NEWS),
    )
    thin = origin.add("http://thin.test/", "<!doctype html><p>Hm")
    unreadable = origin.add("http://odd.test/", b"\x01\x02", HTML | {"content-encoding": "dcb"})
    ruled = origin.add("http://ruled.test/", pages.NEWS)
    weir.api("POST", "/rules", {"profile": "default", "site": "ruled.test", "action": "block"})

    def visit(url, times, status):
        assert [weir.get(url).status_code for _ in range(times)] == [status] * times

    visit(casino, 7, 403)
    # What a worker counted outlives it.
    for slot in ("1", "2"):
        weir.children()[slot].kill()
        visit(news, 10, 200)
    visit(thin, 3, 200)
    visit(unreadable, 2, 403)
    visit(ruled, 4, 403)
    with pytest.raises(httpx.ConnectError):
        weir.get(casino, verify=ssl.create_default_context())
    eventually(lambda: Scrape(weir)("weir_workers_serving") == 2)

    pots = [origin.add(f"http://pots.test/{number}", pages.pottery(number)) for number in range(3)]
    visit(pots[0], 1, 200)
    visit(casino, 1, 403)
    label(weir, casino, "gambling", "random")
    label(weir, pots[0], "pottery", "random")
    # The k-NN now has a page to find.
    for url in pots[1:]:
        visit(url, 1, 200)
    label(weir, pots[1], "travel", "hotkey")
    weir.api("DELETE", f"/labels/{label(weir, pots[2], 'food', 'hotkey')}")
    prometheus.catch_up()
    return prometheus


def test_the_counts_are_exact(busy):
    expected = {
        "sum(weir_pages_total)": 36,
        'weir_pages_total{category="gambling", action="block", profile="default"}': 8,
        'weir_pages_total{category="none", action="block", profile="default"}': 2,
        'sum(weir_pages_total{action="allow"})': 26,
        'weir_unsure_pages_total{cause="thin"}': 3,
        'weir_unjudged_pages_total{cause="coding"}': 2,
        "sum(weir_unjudged_pages_total)": 2,
        'weir_refused_requests_total{cause="rule", profile="default"}': 4,
        'weir_tls_failures_total{side="client"}': 1,
        'weir_stage_duration_seconds_count{stage="judge"}': 36,
        'weir_labels_total{source="random"}': 2,
        "sum(weir_labels_total)": 4,
        "weir_undos_total": 1,
        "sum(weir_labels_standing)": 3,
        "sum(weir_corrected_pages)": 3,
        'sum(weir_confused_pages{label="pottery"})': 1,
        "job:weir_accuracy_on_random_pages:ratio": 0.5,
        "weir_label_log_entries": 5,
        "sum(weir_worker_up)": 2,
        "sum(weir_worker_lag_entries)": 0,
        "round(sum(weir_model_weight_ratio), 0.001)": 1,
        "weir_redis_up": 1,
        "sum(resets(weir_pages_total[10m]))": 0,
    }
    assert {query: busy.values(query) for query in expected} == {query: [n] for query, n in expected.items()}


@pytest.mark.parametrize("name", BOARDS)
def test_every_query_of_every_panel_gives_data(busy, name):
    empty, now = [], time.time()
    for panel in BOARDS[name]["panels"]:
        assert panel["targets"]
        for target in panel["targets"]:
            query = re.sub(r"\$\w+", lambda variable: VARIABLES[variable[0]], target["expr"])
            if target["instant"]:
                found = [
                    each | {"values": [each["value"]]} for each in busy.ask("/query", query=query)["result"]
                ]
            else:
                found = busy.ask("/query_range", query=query, start=now - 30, end=now, step=1)["result"]
            named = set(re.findall(r"{{(\w+)}}", target["legendFormat"]))
            numbers = [float(value) for each in found for _, value in each["values"]]
            if not any(map(math.isfinite, numbers)) or not all(
                named <= each["metric"].keys() for each in found
            ):
                empty.append((panel["title"], query))
    assert not empty

    for variable in BOARDS[name]["templating"]["list"][1:]:
        metric, key = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
        assert busy.ask(f"/label/{key}/values", **{"match[]": metric})


def test_rules_name_only_series_that_exist_and_a_healthy_weir_raises_no_alert(busy):
    names = set(busy.ask("/label/__name__/values"))
    for rule in rules("recording.yml") + rules("alerts.yml"):
        assert set(re.findall(r"[\w:]*weir_[\w:]+", rule["expr"])) <= names
    assert {rule["record"] for rule in rules("recording.yml")} <= names
    assert not busy.values('ALERTS{alertstate="firing"}')


def test_no_label_tells_of_a_site_or_a_client(busy, weir):
    values = {value for sample in Scrape(weir).samples for value in sample.labels.values()}
    assert not [value for value in values if ".test" in value or "127.0" in value or "/" in value]


def test_promtool_passes_the_metrics(busy, weir):
    promtool("check", "metrics", input=exposed(weir))


def test_the_docs_list_every_metric_and_alert(busy, weir):
    docs = (ROOT / "docs" / "monitoring.md").read_text()
    assert set(re.findall(r"`(weir_\w+)", docs)) == set(re.findall(r"# TYPE (\w+)", exposed(weir)))
    assert set(re.findall(r"`(Weir\w+)`", docs)) == {rule["alert"] for rule in rules("alerts.yml")}


def test_promtool_passes_the_configuration_and_the_tests_of_the_alerts():
    promtool("check", "config", "prometheus.yml")
    promtool("test", "rules", "alerts.test.yml")
    tests = yaml.safe_load((FILES / "alerts.test.yml").read_text())["tests"]
    fired = {case["alertname"] for test in tests for case in test["alert_rule_test"] if case["exp_alerts"]}
    assert fired == {rule["alert"] for rule in rules("alerts.yml") if rule["annotations"]["action"]}


def test_the_dashboards_are_what_grafanas_sdk_builds():
    assert {f"{name}.json": board for name, board in BOARDS.items()} == {
        name: json.loads(text) for name, text in build.files().items()
    }
