"""The floor: a flat scan, libyaml on the head of each SKILL.md, and one catalog line."""

from _bench import ROOT, measure

import os

import yaml


def discover():
    lines = []
    for entry in os.scandir(ROOT):
        with open(entry.path + "/SKILL.md", "rb", buffering=0) as f:
            head = f.read(4096)
        meta = yaml.load(head[4 : head.index(b"\n---", 3)], yaml.CSafeLoader)
        lines.append(f"- {meta['name']}: {meta['description']}")
    return "\n".join(lines), []


measure(discover)
