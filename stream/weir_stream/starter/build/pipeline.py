"""Builds a starter into a folder."""

import os
from functools import partial
from pathlib import Path

import msgspec

from weir_stream import packing
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.errors import WeirError
from weir_stream.features.options import TextOptions
from weir_stream.features.table import TokenTable
from weir_stream.starter.build import episodes, harm_pairs
from weir_stream.starter.build.harm_calibration import calibrate
from weir_stream.starter.build.harm_sources import (
    HARM_TEXTS,
    HarmText,
    from_pages,
    from_texts,
    read_harm_texts,
)
from weir_stream.starter.build.harm_training import HarmTraining
from weir_stream.starter.build.host_training import build_host_model
from weir_stream.starter.build.sources import Lesson, examples, read_lessons
from weir_stream.starter.build.token_table import build_table
from weir_stream.starter.build.training import train_starter
from weir_stream.starter.files import (
    FITTED_FILE,
    HARM_REACH_FILE,
    HARMS_FILE,
    STARTER_FILE,
    TABLE_FILE,
    TableCard,
    files_of,
    load_fitted,
    load_table,
)
from weir_stream.starter.host_model import HOSTS_FILE

CREDIT = (
    "Vectors: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 and all-mpnet-base-v2 "
    "(Apache-2.0). Vocabulary and frequencies: wordfreq by Robyn Speer (data under CC BY-SA 4.0)."
)


def build(corpus: Path, folder: Path, options: TextOptions, with_table: bool) -> tuple[int, list[str]]:
    """Returns the number of pages, and the categories. Nothing is written until all is built."""
    pages = list(read_lessons(corpus))
    # A starter means nothing with another table, and an upgrade may change the shipped one: it gets a copy.
    files: dict[str, bytes] = {}
    if with_table:
        arrays = _new_table()
        table, files[TABLE_FILE] = TokenTable(arrays), packing.pack(TableCard(credit=CREDIT), arrays)
    else:
        settings = ModelSettings(starter=str(folder))
        table, files[TABLE_FILE] = load_table(settings), files_of(settings)[1].read_bytes()
    starter = train_starter(pages, list(examples()), table, options)
    files[STARTER_FILE] = starter.to_bytes()
    if fitted := episodes.fit(
        pages, table, partial(episodes.starter_without, pages, table, options), load_fitted(ModelSettings())
    ):
        files[FITTED_FILE] = _json(fitted)
    if (corpus / HARM_TEXTS).exists():
        files |= _harm_files(read_harm_texts(corpus / HARM_TEXTS), pages, table)
    if hosts := build_host_model(corpus, pages):
        files[HOSTS_FILE] = hosts
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        (folder / f".{name}").write_bytes(data)
    for name in files:
        os.replace(folder / f".{name}", folder / name)
    if with_table and HARMS_FILE not in files:
        # Earlier harm models mean nothing with the new table.
        (folder / HARMS_FILE).unlink(missing_ok=True)
    if FITTED_FILE not in files:
        (folder / FITTED_FILE).unlink(missing_ok=True)
    if HARM_REACH_FILE not in files and (with_table or HARMS_FILE in files):
        (folder / HARM_REACH_FILE).unlink(missing_ok=True)
    return len(pages), starter.card.categories


def _harm_files(texts: list[HarmText], pages: list[Lesson], table: TokenTable) -> dict[str, bytes]:
    real = [*from_texts(text for text in texts if not text.held_out), *from_pages(pages)]
    training = HarmTraining([*real, *from_pages(examples())], table)
    offsets, fold = calibrate(training), episodes.FOLDS[-1]
    files = {HARMS_FILE: training.train(offsets).to_bytes()}
    if reach := harm_pairs.fit(training.train(offsets, fold), [each for each in real if each.part in fold]):
        files[HARM_REACH_FILE] = _json(reach)
    return files


def _json(values: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(values)) + b"\n"


def _new_table() -> packing.Arrays:
    try:
        from weir_stream.starter.build.teacher import ENGLISH, MULTILINGUAL, Teacher
        from weir_stream.starter.build.vocabulary import vocabulary
    except ModuleNotFoundError as error:
        raise WeirError(f"the token table needs {error.name}: install weir-filter[starter]") from None
    teacher = Teacher(MULTILINGUAL)
    return build_table(vocabulary(teacher.pieces()), teacher.embed, Teacher(ENGLISH).embed)
