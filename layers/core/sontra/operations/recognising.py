"""Having the scans that wait recognised now, by each region's function or, if it has none, on this machine."""

import dataclasses
from collections.abc import Callable

import msgspec

from sontra.cluster.state import read_cluster_state
from sontra.extract.scans.tesseract import has_tesseract
from sontra.ledger.sources import read_sources
from sontra.maintenance.scans import parts_with_scans, recognising
from sontra.node import Node

_CALL_SECONDS = 900
_FIRST_STEP_SECONDS, _LONGEST_STEP_SECONDS = 10, 45


def recognise_scans(node: Node, progress: Callable[[int], object], *, only: str = "", here: bool = False) -> int:
    """Until none is left, of all sources or of `only` one. Gives the pages, as `progress` is told them meanwhile.

    Unless they are asked for `here`, they stay waiting if neither the engine nor this machine can recognise them.
    """
    wanted, cluster = recognising(read_sources(node)), read_cluster_state(node)
    wanted &= {only} if only else wanted
    live = [region for region in cluster.membership.live if region in cluster.roots]
    if not (regions := [region for region in live if parts_with_scans(cluster.roots[region], region, wanted)]):
        return 0
    if not here and "ocr" in node.lacks and not has_tesseract():
        return 0
    from sontra.maintenance.recognition import Report, Request, handle

    pages = 0
    for region in regions:
        report, told = Report(), -1
        while not report.done:
            if pages != told:
                progress(told := pages)
            # Short steps show progress, and long ones store a large file less often.
            seconds = min(_FIRST_STEP_SECONDS + pages / 4, _LONGEST_STEP_SECONDS)
            payload = msgspec.json.encode(Request(once=True, source=only, seconds=seconds))
            if here or "ocr" in node.lacks:
                reply = handle(dataclasses.replace(node, region=region), payload, node.clock.now() + _CALL_SECONDS)
            else:
                reply = node.invoker.call(region, "ocr", payload, _CALL_SECONDS)
            report = msgspec.json.decode(reply, type=Report)
            pages += report.pages
            node.clock.sleep(node.platform.poll_interval if report.busy else 0)
    return pages
