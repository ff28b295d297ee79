"""Harms as categories: through the proxy, in the API, in the metrics and on the screens."""

import re
import ssl

import httpx
import pytest
from playwright.sync_api import expect

from tests.console.browsing import hotkey, stage, visit
from tests.console.calling import answer
from tests.monitoring.reading import Scrape
from tests.support import pages
from tests.support.origin import CA
from tests.support.waiting import end_the_wait
from tests.support.weir import Weir, eventually

pytestmark = pytest.mark.usefixtures("unlabelled")
TV, CASINO = "127.0.0.2", "https://heron-online-casino-slots.com/"


@pytest.fixture(scope="module")
def weir(tmp_path_factory):
    hosts = dict.fromkeys(["*.com", "*.uk"], "127.0.0.1")
    with Weir(tmp_path_factory.mktemp("weir"), hosts=hosts, workers=1) as running:
        answer(running.api("POST", "/policy/profiles", {"name": "TV", "preset": "TV or guest"}))
        answer(running.api("PATCH", "/policy", {"devices": {"TV": {"profile": "TV", "addresses": [TV]}}}))
        yield running


def on_tv(weir, url):
    try:
        trust = ssl.create_default_context(cadata=CA.cert_pem.bytes().decode())
        return weir.get(url, source=TV, verify=trust).status_code
    except httpx.ProxyError as refusal:
        return int(str(refusal).split()[0])


def categories(weir):
    return {each["name"]: each for each in answer(weir.api("GET", "/categories"))["categories"]}


def test_an_undecrypted_site_is_judged_by_its_name_until_its_front_page_is_known(weir, origin):
    url = origin.add("https://crane-online-casino-slots.com/", pages.NEWS)
    assert on_tv(weir, url) == 403
    [row] = eventually(lambda: answer(weir.api("GET", "/activity?q=crane"))["rows"])
    assert (row["cause"], row["category"]) == ("site", "gambling") and "name suggests" in row["explanation"]
    assert on_tv(weir, origin.add("https://valleycourier.com/", pages.NEWS)) == 200
    assert weir.get(url).status_code == 200
    assert on_tv(weir, url) == 200


def test_a_helpline_that_reads_like_a_casino_is_open_until_it_is_labelled(weir, origin):
    url = origin.add("https://www.gamcare.org.uk/", pages.CASINO)
    assert weir.get(url).status_code == on_tv(weir, url) == 200
    answer(weir.api("POST", "/labels", {"url": url, "category": "gambling", "site": True}))
    assert weir.get(url).status_code == on_tv(weir, url) == 403


def test_a_renamed_harm_is_still_told_by_name_and_counted(weir, origin):
    answer(weir.api("POST", "/categories/rename", {"name": "gambling", "to": "betting"}))
    try:
        assert categories(weir)["betting"]["harm"] and categories(weir)["betting"]["by_host_name"]
        assert not categories(weir)["games"]["harm"]
        assert on_tv(weir, origin.add(CASINO, pages.NEWS)) == 403
        counted = {"harm": "betting", "profile": "default", "action": "block"}
        eventually(lambda: Scrape(weir).values("weir_harmful_pages_total", **counted) == [0])
        assert weir.get(origin.add("https://heron.test/a", pages.CASINO)).status_code == 403
        assert Scrape(weir).values("weir_harmful_pages_total", **counted) == [1]
    finally:
        answer(weir.api("POST", "/categories/rename", {"name": "betting", "to": "gambling"}))


def test_a_label_waits_if_it_frees_a_harmful_page_of_its_blocked_topic(weir, origin):
    url = origin.add("https://heron.test/b", pages.CASINO)
    weir.get(url)
    topic = answer(weir.api("POST", "/look", {"url": url}))["verdict"]["topic"]
    guarded = {"actions": {"gambling": None, topic: "block"}, "wait_minutes": 5}
    answer(weir.api("PATCH", "/policy", {"profiles": {"default": guarded}}))
    try:
        assert answer(weir.api("POST", "/labels", {"url": url, "category": "gambling"}))["due"]
    finally:
        plain = {"actions": {"gambling": "block", topic: None}, "wait_minutes": 0}
        answer(weir.api("PATCH", "/policy", {"profiles": {"default": plain}}))
        end_the_wait(weir)


def test_the_second_key_says_that_a_page_is_not_the_harm(weir, origin, page):
    assert page.goto(origin.add("https://heron.test/c", pages.CASINO)).status == 403
    labeller = hotkey(page)
    expect(labeller.locator(".beside")).to_contain_text("Topic: ")
    expect(labeller.locator(".choice").nth(1)).to_contain_text("(not gambling)")
    labeller.keyboard.press("2")
    stage(labeller, "confirm").keyboard.press("y")
    stage(labeller, "done")
    # The block page reloads itself once it is freed.
    expect(page).to_have_title("Golden Heron Online Casino: slots, roulette and jackpots", timeout=30_000)


def test_the_screens_keep_harms_apart_from_topics(weir, page):
    visit(page, weir, "categories")
    harms, topics = (
        page.locator("table", has=page.locator("th", has_text=kind)) for kind in ("Harm", "Topic")
    )
    expect(harms).to_contain_text("gambling")
    expect(topics).not_to_contain_text("gambling")
    visit(page, weir, "profiles/TV")
    expect(page.get_by_label("Strictness for gambling")).to_be_visible()


def test_the_labeller_and_the_activity_say_what_decided(weir, origin, page):
    first, second = (origin.add(f"https://{name}.test/a/b", pages.pottery(20)) for name in ("kiln", "wheel"))
    weir.get(first)
    assert answer(weir.api("POST", "/look", {"url": first}))["verdict"]["decided_by"]["source"] == "starter"
    answer(weir.api("POST", "/labels", {"url": first, "category": "travel"}))
    page.goto(second)
    labeller = hotkey(page)
    expect(labeller.locator(".verdict")).to_contain_text("Decided by a label, from")
    labeller.get_by_text("Why").click()
    expect(labeller.locator(".verdict details")).to_contain_text(
        re.compile(r"Starter.*behind.*Label.*kiln\.test")
    )
    visit(page, weir, "activity")
    expect(page.get_by_text("Decided by a label, from").first).to_be_visible()
