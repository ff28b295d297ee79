"""Searching, exporting and wiping the activity."""

import asyncio
import time
from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from weir_console.activity_index import ROWS_AT_ONCE, Filter
from weir_console.api import Call, Form, Routes, download
from weir_console.clients import Names
from weir_console.console import Console
from weir_console.finder import RowId
from weir_console.spreadsheet import spreadsheet
from weir_console.traces import wipe_traces
from weir_stream.store.activity import RETENTION, Retention, Row

COLUMNS = ("time", "client", "address", "profile", "url", "action", "category", "confidence", "explanation")

routes = Routes()


class Search(Form, frozen=True):
    q: Annotated[str, Meta(max_length=500)] = ""
    client: str = ""
    category: str = ""
    action: Literal["allow", "warn", "block", ""] = ""
    before: RowId = ""
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100

    @property
    def filter(self) -> Filter:
        return msgspec.convert(self, Filter, from_attributes=True)


async def chore(console: Console) -> None:
    await asyncio.to_thread(console.activity.follow)


@routes.get("/api/v1/activity")
def activity(call: Call) -> object:
    wanted, index = call.query(Search), call.console.activity
    rows = index.search(wanted.filter, wanted.limit + 1)
    names = Names(call.warden.book.policy)

    def described(id: str, row: Row) -> dict[str, object]:
        fields = msgspec.structs.asdict(row) | {"id": id, "name": names.of(row.client, row.address)}
        return {name: value for name, value in fields.items() if name not in ("page", "words")}

    return {
        "rows": [described(*each) for each in rows[: wanted.limit]],
        "more": len(rows) > wanted.limit,
        "total": len(index),
        "clients": {row.client: names.of(row.client, row.address) for row in index.clients()},
        "days": call.store.document(RETENTION, Retention).days,
    }


def _matching(call: Call, wanted: Filter) -> Iterator[Row]:
    """Reads the log in order, which is far quicker than asking for each row."""
    index = call.console.activity
    ids, before = set(index.ids(wanted)), wanted.before
    while ids and (rows := index.log.rows(before=before, count=ROWS_AT_ONCE)):
        yield from (row for id, row in rows if id in ids)
        ids.difference_update(id for id, _ in rows)
        before = rows[-1][0]


@routes.get("/api/v1/activity.csv")
def export(call: Call) -> object:
    """Every row that matches, whatever the limit."""
    names = Names(call.warden.book.policy)

    def cells(row: Row) -> list[str]:
        at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(row.at))
        who = [names.of(row.client, row.address), row.address, row.profile]
        confidence = f"{row.confidence:.2f}" if row.confidence else ""
        return [at, *who, row.url, row.action, row.category, confidence, row.explanation]

    rows = map(cells, _matching(call, call.query(Search).filter))
    return download("weir-activity.csv", "text/csv; charset=utf-8", spreadsheet(COLUMNS, rows))


@routes.delete("/api/v1/activity")
def wipe(call: Call) -> None:
    wipe_traces(call.console)
    call.console.activity.follow()
