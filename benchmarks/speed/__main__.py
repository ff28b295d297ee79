import os
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import click

from benchmarks.speed import (
    commands,
    feeds,
    interfaces,
    library,
    pages,
    passing,
    patches,
    soak,
    squid,
    visits,
)

VISITS = (visits.visits, visits.tunnels, visits.idle, visits.capacity, squid.squid, patches.patches)
FIRST = (pages.cpu, pages.harms, pages.articles, pages.stages, pages.latency, pages.workers, passing.passing)
THEN = (
    feeds.feeds,
    interfaces.interfaces,
    library.library,
    library.inputs,
    library.labels,
    commands.commands,
    soak.soak,
)
PARTS = {part.__name__: part for part in (*VISITS, *FIRST, *THEN)}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--data", type=click.Path(exists=True, path_type=Path, resolve_path=True), default="../shared/data"
)
@click.option("--tuning", is_flag=True, help="Use the third of the pages that is kept for profiling.")
def main(parts, data, tuning):
    """Runs the named parts, or all. Needs nginx, Squid and e2guardian, and root for the latter."""
    for name in parts or PARTS:
        print(f"\n{name}: {PARTS[name].__doc__}")
        PARTS[name](data, tuning)


main()
