"""SkillManager has no tools of its own: its Agent adds a general read_file."""

from _bench import ROOT, measure

from praisonaiagents.skills import SkillManager


def discover():
    manager = SkillManager()
    manager.discover([ROOT], include_defaults=False)
    return manager.to_prompt(), []


measure(discover)
