"""The small fixed model of the proxy's and the console's tests, so that a rebuilt starter cannot break them.

It is a copy of a starter that has forgotten every word which those tests do not use. When new tests need new
words, or a model file gets a new format, make it again: `python -m tests.support.fixed_model`.
"""

import ast
import io
import re
import tarfile
from pathlib import Path

import numpy as np
import safetensors.numpy

from weir_stream.address import site_of
from weir_stream.ensemble.settings import ModelSettings
from weir_stream.features.bag import Bag
from weir_stream.features.table import ROW_BITS, place_of, stems_of
from weir_stream.page.page import Page
from weir_stream.starter.files import FITTED_FILE, HARM_REACH_FILE, SHIPPED, load_harm_model, load_table
from weir_stream.starter.host_model import buckets_of

ARCHIVE = Path(__file__).with_suffix(".tar.xz")
TESTS = Path(__file__).parents[1]
FOLDERS = ("proxy", "console")


def unpack(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def texts():
    for folder in (*FOLDERS, "support"):
        for path in sorted((TESTS / folder).rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
                    yield node.value.decode(errors="ignore") if isinstance(node.value, bytes) else node.value


def used_rows():
    """For each array that has a row for each word, the rows that the tests' texts look up."""
    table, harms, said = load_table(ModelSettings()), load_harm_model(ModelSettings()), set(texts())
    bags = [Bag(Page(body=text)) for text in said]
    keys = [bag.keys for bag in bags]
    keys += [stems_of(bag.spelling, bag.before, bag.last)[1] for bag in bags if len(bag.keys)]
    places, entries = table._find(keys := np.concatenate(keys))
    words = entries & ((1 << ROW_BITS) - 1)
    hosts = {site_of(host) for text in said for host in re.findall(r"[a-z0-9-]+(?:\.[a-z0-9-]+)+", text)}
    read = harms.read.texts([text for text in said if " " in text])
    return {
        "table": {"entries": place_of(keys[places])[0], "vectors": words},
        "starter": {"terms": words},
        "harms": {"terms": (read.words | read.grams()).rows, "word_units": words},
        "hosts": {"weights": [bucket for host in hosts for bucket in buckets_of(host)]},
    }, entries


def only(array, rows):
    kept = np.zeros_like(array)
    kept[..., rows, :] = array[..., rows, :]
    return kept


def rounded(array):
    """Keeps 7 bits of each weight's mantissa, which halves the archive."""
    if array.dtype != np.float32:
        return array
    return ((array.view(np.uint32) + 0x8000) & 0xFFFF0000).view(np.float32)


def add(archive, name, data):
    member = tarfile.TarInfo(name)
    member.size = len(data)
    archive.addfile(member, io.BytesIO(data))


def main():
    used, entries = used_rows()
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in sorted(SHIPPED.glob("*.safetensors")):
            arrays = safetensors.numpy.load_file(path)
            arrays |= {name: only(arrays[name], rows) for name, rows in used.get(path.stem, {}).items()}
            if path.stem == "table":
                arrays["entries"] *= np.isin(arrays["entries"], entries)
            if "words" in arrays:
                # The common words, from which a new category's surroundings are estimated.
                arrays["words"] = arrays["words"][::5].copy()
            add(archive, path.name, safetensors.numpy.save({n: rounded(a) for n, a in arrays.items()}))
        for name in (FITTED_FILE, HARM_REACH_FILE):
            add(archive, name, (SHIPPED / name).read_bytes())


if __name__ == "__main__":
    main()
