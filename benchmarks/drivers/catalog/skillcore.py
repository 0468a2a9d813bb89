from _bench import ROOT, measure

from skillcore import Toolkit


def discover():
    kit = Toolkit(ROOT, catalog_budget=None)
    return kit.catalog, kit.tools


measure(discover)
