"""What an admin sets for the whole install, other than the policy."""

from typing import Annotated, Literal

from msgspec import Meta

from weir_console.api import Call, Form, Routes
from weir_console.traces import wipe_traces
from weir_stream.store.activity import RETENTION, Days, Retention

routes = Routes()


class Changes(Form, frozen=True):
    activity_days: Days | None = None
    webhook: Annotated[str, Meta(max_length=2000)] | None = None


class NewToken(Form, frozen=True):
    name: Annotated[str, Meta(max_length=100)] = ""
    kind: Literal["admin", "metrics"] = "admin"


@routes.get("/api/v1/settings")
def settings(call: Call) -> object:
    console = call.console
    return {
        "activity_days": call.store.document(RETENTION, Retention).days,
        "webhook": console.webhook.url(),
        "webhook_error": console.webhook.error,
        "fingerprint": console.authority.fingerprint,
    }


@routes.patch("/api/v1/settings")
def change(call: Call) -> object:
    form = call.json(Changes)
    if form.webhook is not None:
        call.console.webhook.set_url(form.webhook.strip())
    if form.activity_days is not None:
        retention = Retention(form.activity_days)
        call.store.change(RETENTION, Retention, lambda _: retention)
        if retention.days:
            call.console.activity.log.expire(retention)
        else:
            wipe_traces(call.console)
    return settings(call)


@routes.post("/api/v1/settings/webhook/test")
def test_webhook(call: Call) -> None:
    text = "Weir: this is a test. Requests will be announced here."
    call.console.webhook.send({"text": text, "content": text, "kind": "test"})


@routes.get("/api/v1/tokens")
def tokens(call: Call) -> object:
    found = call.console.accounts.tokens().items()
    return {"tokens": [{"id": id, "kind": each.kind, "name": each.name, "at": each.at} for id, each in found]}


@routes.post("/api/v1/tokens")
def issue(call: Call) -> object:
    form = call.json(NewToken)
    return {"token": call.console.accounts.issue(form.kind, form.name)}


@routes.delete("/api/v1/tokens/{id}")
def revoke(call: Call) -> None:
    call.console.accounts.revoke(call.path["id"])
