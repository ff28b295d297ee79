"""Finds and loads the starter and the token table, once for each process."""

from functools import lru_cache
from pathlib import Path

import msgspec

from weir_stream import packing
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.errors import WeirError
from weir_stream.features.table import TokenTable
from weir_stream.starter.fitted import FITTED_FORMAT, Fitted, HarmReach
from weir_stream.starter.harm_model import HARM_FORMAT, HarmCard, HarmModel
from weir_stream.starter.starter import FORMAT, Card, Starter
from weir_stream.starter.upgrade import OLDEST_FORMAT, upgraded

SHIPPED = Path(__file__).parent
STARTER_FILE, TABLE_FILE = "starter.safetensors", "table.safetensors"
HARMS_FILE, FITTED_FILE = "harms.safetensors", "fitted.json"
HARM_REACH_FILE = "harm_reach.json"
_TABLE_FORMAT = 1


class TableCard(msgspec.Struct, frozen=True, kw_only=True):
    version: int = _TABLE_FORMAT
    credit: str = ""


def files_of(settings: ModelSettings) -> tuple[Path, Path]:
    """The starter's file and the table's. A folder without a table of its own uses the shipped one."""
    folder = Path(settings.starter) if settings.starter else SHIPPED
    return folder / STARTER_FILE, (folder if (folder / TABLE_FILE).exists() else SHIPPED) / TABLE_FILE


def harm_files(settings: ModelSettings) -> tuple[Path, Path]:
    """The harm models' file and their table's. A folder without harm models uses the shipped ones."""
    own, table = (
        path.with_name(name) for path, name in zip(files_of(settings), (HARMS_FILE, TABLE_FILE), strict=True)
    )
    return (own, table) if own.exists() else (SHIPPED / HARMS_FILE, SHIPPED / TABLE_FILE)


def load_harm_model(settings: ModelSettings) -> HarmModel:
    path, table = harm_files(settings)
    return _harms_at(path, table, path.stat().st_mtime_ns)


def fitted_file(settings: ModelSettings, name: str = FITTED_FILE) -> Path:
    """A starter whose corpus was too small to fit on uses the shipped values."""
    own = files_of(settings)[0].with_name(name)
    return own if own.exists() else SHIPPED / name


def load_fitted(settings: ModelSettings) -> Fitted:
    """Values of an earlier format weigh other signs, so the shipped ones take their place."""
    path = fitted_file(settings)
    outdated = _decoded(path, packing.Versioned).version < FITTED_FORMAT
    return _decoded(SHIPPED / FITTED_FILE if outdated else path, Fitted)


def load_harm_reach(settings: ModelSettings) -> HarmReach:
    return _decoded(fitted_file(settings, HARM_REACH_FILE), HarmReach)


def _decoded[R](path: Path, kind: type[R]) -> R:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except msgspec.DecodeError as error:
        raise WeirError(f"{path} is damaged ({error}): build the starter again with `weir starter`") from None


def load_starter(settings: ModelSettings) -> Starter:
    path, _ = files_of(settings)
    if not path.exists():
        raise WeirError(f"{path.parent} holds no starter: build one with `weir starter CORPUS`")
    starter = _starter_at(path, path.stat().st_mtime_ns)
    if names := settings.text.needs_rebuild(starter.card.options):
        which = f"the starter in {path.parent}" if settings.starter else "the shipped starter"
        raise WeirError(
            f"{which} cannot follow {' or '.join(names)} in [models.text]: "
            "build one that does with `weir starter CORPUS`"
        )
    return starter


def load_table(settings: ModelSettings) -> TokenTable:
    _, path = files_of(settings)
    return _table_at(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _starter_at(path: Path, changed: int) -> Starter:
    card, arrays = packing.read(path, Card, OLDEST_FORMAT, FORMAT)
    return Starter(card, upgraded(card, arrays))


@lru_cache(maxsize=2)
def _table_at(path: Path, changed: int) -> TokenTable:
    return TokenTable(packing.read(path, TableCard, _TABLE_FORMAT)[1])


@lru_cache(maxsize=2)
def _harms_at(path: Path, table: Path, changed: int) -> HarmModel:
    return HarmModel(*packing.read(path, HarmCard, HARM_FORMAT), _table_at(table, table.stat().st_mtime_ns))
