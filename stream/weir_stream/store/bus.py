"""Questions to the live workers, over pub/sub, so that neither they nor the answers reach the disk."""

import secrets
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import msgspec

from weir_stream import limits
from weir_stream.errors import Unavailable
from weir_stream.store import keys
from weir_stream.store.link import Link

SETTLE = "settle"
# A question is repeated until it is answered, so it also reaches a worker that has just come back.
REPEAT_SECONDS = 0.25
# A listener that hears nothing asks twice whether Redis is there, before it takes it for gone.
PING_SECONDS = limits.REDIS_SECONDS * 0.4


class Question(msgspec.Struct, frozen=True):
    id: str
    kind: str
    body: bytes


class Reply(msgspec.Struct, frozen=True):
    worker: str
    body: bytes | None
    """None means: still at it."""


class Bus:
    def __init__(self, link: Link) -> None:
        self._link = link

    def settle(self, replay: int | None = None) -> int:
        """Waits until every live worker has applied all that is stored, and says how many there are.

        A replay that has more than `replay` steps to go is not waited for. The policy and each labelled
        page are in force all the same, and the worker's provisional models have the latest steps.
        """
        return len(self.ask(SETTLE, replay, type(None), everyone=True))

    def workers(self) -> list[str]:
        """Those that are listening now."""
        prefix = self._channel("")
        with self._link() as client:
            return sorted(name.decode().removeprefix(prefix) for name in client.pubsub_channels(prefix + "*"))

    def ask[T](self, kind: str, body: object, answer: type[T], *, everyone: bool = False) -> dict[str, T]:
        """Each live worker's answer, by its name. One that has only just lost Redis is waited for.

        With `everyone`, silence is an error.
        """
        question = Question(secrets.token_hex(8), kind, msgspec.msgpack.encode(body))
        message = msgspec.msgpack.encode(question)
        answers: dict[str, T] = {}
        patience = limits.APPLY_SECONDS if everyone else limits.ANSWER_SECONDS
        with self._link() as client, closing(client.pubsub()) as replies:
            workers = {*self.workers(), *(name.decode() for name in client.smembers(keys.WORKERS))}
            if not workers:
                return answers
            replies.subscribe(keys.reply_channel(self._link.database, question.id))
            replies.get_message(timeout=limits.REDIS_SECONDS)
            heard = dict.fromkeys(workers, time.monotonic())
            challenged = set()
            while heard:
                for worker, last in list(heard.items()):
                    silence = time.monotonic() - last
                    if silence > min(patience, limits.REDIS_SECONDS) and worker not in challenged:
                        challenged.add(worker)
                        if self._link.challenge(self._channel(worker)):
                            heard[worker], silence = time.monotonic(), 0.0
                    if client.publish(self._channel(worker), message):
                        if silence > patience and everyone:
                            raise Unavailable(f"the change is stored, but worker {worker} has not applied it")
                        if silence > patience:
                            del heard[worker]
                    elif silence > limits.REJOIN_SECONDS:
                        del heard[worker]
                        client.srem(keys.WORKERS, worker)
                repeat = time.monotonic() + REPEAT_SECONDS
                while heard and (got := replies.get_message(timeout=max(0, repeat - time.monotonic()))):
                    reply = msgspec.msgpack.decode(got["data"], type=Reply)
                    if reply.worker in heard and reply.body is None:
                        heard[reply.worker] = time.monotonic()
                    elif reply.worker in heard and reply.body is not None:
                        del heard[reply.worker]
                        answers[reply.worker] = msgspec.msgpack.decode(reply.body, type=answer)
        return answers

    def listen(self, worker: str) -> Iterator[Question | None]:
        """A worker's questions. It gives None once it is listening, and now and then when idle."""
        with self._link() as client, closing(client.pubsub()) as questions:
            self._link.subscribe(questions, self._channel(worker))
            questions.get_message(timeout=limits.REDIS_SECONDS)
            # A Redis that is out of memory refuses this, and can still tell us what it holds.
            with suppress(Unavailable), self._link():
                client.sadd(keys.WORKERS, worker)
            yield None
            heard = time.monotonic()
            while True:
                got: dict[str, Any] | None = questions.get_message(timeout=PING_SECONDS)
                if got:
                    heard = time.monotonic()
                elif time.monotonic() - heard > limits.REDIS_SECONDS:
                    raise Unavailable(f"Redis at {self._link.name} has gone silent")
                else:
                    questions.ping()
                asked = got and got["type"] == "message"
                yield msgspec.msgpack.decode(got["data"], type=Question) if got and asked else None

    def reply(self, worker: str, question: Question, answer: object, *, done: bool = True) -> None:
        reply = Reply(worker, msgspec.msgpack.encode(answer) if done else None)
        with self._link() as client:
            client.publish(
                keys.reply_channel(self._link.database, question.id), msgspec.msgpack.encode(reply)
            )

    def leave(self, worker: str) -> None:
        with self._link() as client:
            client.srem(keys.WORKERS, worker)

    def _channel(self, worker: str) -> str:
        return keys.worker_channel(self._link.database, worker)
