"""Names all that decides what the models learn from a label, so that a stale snapshot is never used."""

import hashlib
import importlib.metadata
import re
import sys
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from weir_stream.ensemble.settings import ModelSettings
from weir_stream.features.options import TextOptions
from weir_stream.starter.files import HARM_REACH_FILE, files_of, fitted_file, harm_files, load_starter
from weir_stream.starter.host_model import hosts_file

_PACKAGE = Path(__file__).parents[1]


def fingerprint(settings: ModelSettings) -> str:
    """Raises `WeirError` if the starter cannot follow the settings.

    It covers the whole package and every library that Weir requires. A list of those that matter could miss
    one, whereas covering too much costs only a replay after an upgrade, during which pages are filtered.
    """
    load_starter(settings)
    plain = TextOptions()
    text = msgspec.structs.replace(
        settings.text, output=plain.output, threshold=plain.threshold, thresholds={}
    )
    learning = msgspec.structs.replace(settings, starter="", text=text)
    digest = hashlib.sha256(
        msgspec.json.encode([learning, sys.version_info[:2], _libraries()], order="sorted")
    )
    starter = (*files_of(settings), harm_files(settings)[0], hosts_file(settings), fitted_file(settings))
    for path in (*starter, fitted_file(settings, HARM_REACH_FILE), *_package_files()):
        digest.update(_digest(path, path.stat().st_mtime_ns))
    return digest.hexdigest()[:16]


def _package_files() -> list[Path]:
    paths = (path for path in _PACKAGE.rglob("*") if path.is_file())
    return sorted(path for path in paths if path.parent.name != "__pycache__" and path.name[0] != ".")


@cache
def _libraries() -> dict[str, str]:
    """Their versions. Extras are for building and testing."""
    versions = {}
    with suppress(importlib.metadata.PackageNotFoundError):
        for requirement in importlib.metadata.requires("weir-filter") or ():
            name = re.split(r"[^\w.-]", requirement)[0]
            if "extra ==" not in requirement:
                # One for another platform is not installed.
                with suppress(importlib.metadata.PackageNotFoundError):
                    versions[name] = importlib.metadata.version(name)
    return versions


@lru_cache(maxsize=1024)
def _digest(path: Path, changed: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
