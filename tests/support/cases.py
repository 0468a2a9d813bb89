"""Tiny invented skill folders, one real-world form each.

outcome  load    loads with the expected values and no problem
         warn    loads with the expected values, and a problem names `cause`
         skip    does not load; a problem names the file and `cause`
         either  loading with the expected values or skipping are both right; silence is not
strict   whether the reference validator accepts the folder; `note` says where the spec differs
name, description and body are what the author meant; body is a prefix.
fields   other frontmatter values; allowed-tools is given split into its entries
checks   resources: all bundled files;  names: all skills found under the root
         render: with `arguments`, the text given to the model has each of `contains`
                 (@DIR@ stands for the skill's absolute directory)
         run: script, argv, stdout (stdin is empty; no script has an exec bit)
         read: a path relative to the skill, and its text
"""
# ruff: noqa: E501
# fmt: off

from dataclasses import dataclass, field


@dataclass
class Case:
    id: str
    folder: str
    data: bytes
    name: str | None
    description: str | None
    body: str | None
    strict: bool
    outcome: str = "load"
    cause: str | None = None
    file: str = "SKILL.md"
    fields: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)  # relative to the case root -> bytes
    links: dict = field(default_factory=dict)  # relative to the case root -> symlink target
    root: str = "."  # the directory to scan, relative to the case root
    checks: dict = field(default_factory=dict)
    note: str = ""


def u(text):
    return text.encode("utf-8")


def plain(id, folder, description, body, extra="", strict=True, **kw):
    """A well-formed header, then `extra` frontmatter lines, then the body."""
    name = folder.rsplit("/", 1)[-1]
    data = u(f"---\nname: {name}\ndescription: {description}\n{extra}---\n\n{body}\n")
    return Case(id, folder, data, name, description, body, strict, **kw)


C = Case
CJK = "整理茶园的采摘记录并汇总每周产量。" * 24  # 408 characters, 1224 bytes
LONG = "Plans crop rotation for an allotment bed. " * 26 + "Ends here."

CASES = [
    # ---- ordinary, well-formed
    plain("minimal", "seed-packets", "Sorts seed packets by sowing month.", "# Seed packets"),
    plain("spec-fields", "frost-watch", "Warns about frost from a forecast table.", "Read the table first.",
          'license: MIT\ncompatibility: Needs Python 3.10 or later\nmetadata:\n  team: garden-club\n  version: "2.0"\nallowed-tools: Read\n',
          fields={"license": "MIT", "compatibility": "Needs Python 3.10 or later", "metadata": {"team": "garden-club", "version": "2.0"}, "allowed-tools": ["Read"]}),
    C("double-quoted", "hedge-trim", b'---\nname: "hedge-trim"\ndescription: "Hedge care: use when asked \\"when do I trim?\\""\n---\nCheck for nests.\n',
      "hedge-trim", 'Hedge care: use when asked "when do I trim?"', "Check for nests.", True),
    C("single-quoted", "bee-diary", b"---\nname: bee-diary\ndescription: 'Keeps a beekeeper''s diary: swarms,\n  feeds and harvests.'\n---\nOne line per visit.\n",
      "bee-diary", "Keeps a beekeeper's diary: swarms, feeds and harvests.", "One line per visit.", True),
    C("folded", "compost-mix", b"---\nname: compost-mix\ndescription: >\n  Balances greens and browns.\n  Triggers: smelly heap, dry heap.\nlicense: MIT\n---\nTurn weekly.\n",
      "compost-mix", "Balances greens and browns. Triggers: smelly heap, dry heap.", "Turn weekly.", True, fields={"license": "MIT"}),
    C("literal", "pond-check", b"---\nname: pond-check\ndescription: |\n  Checks pond water.\n  - name: not a key\n  - use in summer\n---\nTest at dawn.\n",
      "pond-check", "Checks pond water.\n- name: not a key\n- use in summer", "Test at dawn.", True),
    C("wrapped-plain", "rain-gauge", b"---\nname: rain-gauge\ndescription: Totals rain gauge readings\n  by week and by month.\n---\nUse millimetres.\n",
      "rain-gauge", "Totals rain gauge readings by week and by month.", "Use millimetres.", True),
    C("value-on-next-line", "shed-list", b"---\nname: shed-list\ndescription:\n  Lists the tools in the shed\n  and who borrowed them.\n---\nSort by tool.\n",
      "shed-list", "Lists the tools in the shed and who borrowed them.", "Sort by tool.", True),
    plain("multibyte-description", "tea-harvest", CJK, "# 采茶记录 🍃"),
    plain("markup-in-description", "plant-labels", "Prints <label> tags for herbs & shrubs.", "Keep `a < b && c` as it is."),
    plain("rules-in-body", "bulb-guide", "Says how deep to plant bulbs.", "# Bulbs\n\n---\n\n```\n---\nname: sample\n---\n```\nLast line."),
    C("dashes-in-value", "row-spacing", b"---\nname: row-spacing\ndescription: Spaces rows --- wide for beans --- evenly.\n---\nMeasure twice.\n",
      "row-spacing", "Spaces rows --- wide for beans --- evenly.", "Measure twice.", True, note="skills-ref passes it but cuts the description at the dashes"),
    C("empty-body", "gate-reminder", b"---\nname: gate-reminder\ndescription: Reminds visitors to shut the gate.\n---", "gate-reminder", "Reminds visitors to shut the gate.", "", True),
    C("comments", "mulch-depth", b"---\n# reviewed each spring\nname: mulch-depth\n\ndescription: Works out how much mulch to buy.\nlicense: MIT  # same as the repository\n---\nArea times depth.\n",
      "mulch-depth", "Works out how much mulch to buy.", "Area times depth.", True, fields={"license": "MIT"}),
    # ---- bytes
    C("bom", "lawn-feed", b"\xef\xbb\xbf---\nname: lawn-feed\ndescription: Schedules lawn feeding.\n---\nWater it in.\n",
      "lawn-feed", "Schedules lawn feeding.", "Water it in.", False, note="the spec says nothing on a BOM"),
    C("crlf", "rose-prune", b"---\r\nname: rose-prune\r\ndescription: >-\r\n  Explains how to\r\n  prune roses.\r\n---\r\n\r\nCut above a bud.\r\n",
      "rose-prune", "Explains how to prune roses.", "Cut above a bud.", True),
    C("delimiter-spaces", "weed-id", b"---  \nname: weed-id  \ndescription: Names common weeds.  \n---  \nLook at the leaf.\n", "weed-id", "Names common weeds.", "Look at the leaf.", True),
    C("utf-16", "hose-timer", b"\xff\xfe" + "---\r\nname: hose-timer\r\ndescription: Sets watering times.\r\n---\r\nStart early.\r\n".encode("utf-16-le"),
      "hose-timer", "Sets watering times.", "Start early.", False, "either", "encoding", note="skills-ref raises UnicodeDecodeError"),
    C("legacy-encoding", "herb-drying", b"---\nname: herb-drying\ndescription: Dries herbs for winter.\n---\nHang them at 30\xb0C.\n",
      "herb-drying", "Dries herbs for winter.", "Hang them at 30", False, "either", "encoding", note="skills-ref raises UnicodeDecodeError"),
    plain("surrogate-escapes", "sprout-log", "Logs germination dates.", "Note the tray.", 'metadata: {"icon": "\\ud83c\\udf31"}\n', False,
          fields={"metadata": {"icon": "\U0001f331"}}, note="valid JSON; libyaml refuses it and pure PyYAML gives two lone surrogates"),
    # ---- where the frontmatter is
    C("leading-blank", "cold-frame", b"\n---\nname: cold-frame\ndescription: Says when to open a cold frame.\n---\nVent at noon.\n",
      "cold-frame", "Says when to open a cold frame.", "Vent at noon.", False, "warn", "frontmatter not at start"),
    C("text-before", "slug-patrol", b"# Slug patrol\n\n---\nname: slug-patrol\ndescription: Plans evening slug rounds.\n---\nTake a torch.\n",
      "slug-patrol", "Plans evening slug rounds.", None, False, "either", "frontmatter not at start"),
    C("fenced-file", "pot-sizes", b"```skill\n---\nname: pot-sizes\ndescription: Converts pot sizes to litres.\n---\nRound up.\n```\n",
      "pot-sizes", "Converts pot sizes to litres.", "Round up.", False, "either", "frontmatter not at start"),
    C("no-frontmatter", "leaf-mould", b"# Leaf mould\n\nBag wet leaves and wait a year.\n", None, None, None, False, "skip", "no frontmatter"),
    C("no-closing", "vine-ties", b"---\nname: vine-ties\ndescription: Ties in young vines.\n\n# Vine ties\n\nUse soft twine.\n",
      "vine-ties", "Ties in young vines.", "# Vine ties", False, "either", "frontmatter not closed"),
    C("no-opening", "apple-store", b"name: apple-store\ndescription: Stores apples over winter.\n---\nWrap each one.\n",
      "apple-store", "Stores apples over winter.", "Wrap each one.", False, "either", "no frontmatter"),
    C("flattened-symlink", "pear-store", b"../../orchard/pear-store/SKILL.md", None, None, None, False, "skip", "no frontmatter"),
    plain("file-name-case", "soil-test", "Reads a soil test kit.", "Shake the tube.", file="skill.md", outcome="warn", cause="file name", note="the spec says SKILL.md"),
    # ---- YAML that PyYAML refuses
    plain("colon", "tomato-care", "Use when: leaves curl or fruit splits.", "Water evenly.", "metadata:\n  season: summer\n", False,
          outcome="warn", cause="unquoted colon", fields={"metadata": {"season": "summer"}}),
    C("colon-wrapped", "bird-feeder", b"---\nname: bird-feeder\ndescription: Picks food for garden birds.\n  Use when: the feeder stays full.\nlicense: MIT\n---\nClean it monthly.\n",
      "bird-feeder", "Picks food for garden birds. Use when: the feeder stays full.", "Clean it monthly.", False, "warn", "unquoted colon", fields={"license": "MIT"}),
    plain("bad-quotes", "moon-sowing", '"Sow by the moon" advice, checked against trials.', "Be sceptical.", strict=False, outcome="warn", cause="quotes"),
    plain("two-bracket-hint", "bed-planner", "Plans one raised bed.", "Draw the grid.", "argument-hint: [width] [length]\n", False,
          outcome="warn", cause="unquoted brackets", fields={"argument-hint": "[width] [length]"}),
    plain("leading-indicator", "drip-line", "`dripctl` recipes for a drip line.", "Flush it first.", strict=False, outcome="warn", cause="value starts with a YAML indicator"),
    plain("leading-bracket", "fence-paint", "[Upkeep] Estimates paint for a fence.", "Count the panels.", strict=False, outcome="warn", cause="unquoted brackets"),
    plain("broken-other-key", "yield-chart", "Charts yields per bed.", "One bar per bed.", "dependencies: [plotkit[svg], tablekit]\nlicense: MIT\n", False,
          outcome="warn", cause="unquoted brackets", fields={"license": "MIT"}),
    plain("duplicate-key", "worm-bin", "Starts a worm bin.", "Keep it damp.", "version: 1.2.0\nlicense: MIT\nversion: 1.2.0\n", False,
          outcome="warn", cause="duplicate key", fields={"version": "1.2.0"}),
    plain("tab-indent", "path-gravel", "Estimates gravel for a path.", "Allow for settling.", "metadata:\n\tunit: tonnes\n", False,
          outcome="warn", cause="tab", note="not seen in the corpus"),
    # ---- YAML that parses to something else
    plain("hash-in-description", "plot-lookup", "Finds plot #12 or any other plot on the map.", "Open the map.", outcome="warn", cause="' #' starts a comment",
          note="skills-ref passes it with the description cut short"),
    plain("number-and-date", "sowing-dates", "Lists sowing dates.", "Go by the last frost.", "metadata:\n  version: 1.10\n  updated: 2025-03-01\n",
          fields={"metadata": {"version": "1.10", "updated": "2025-03-01"}}),
    plain("name-not-a-string", "no", "Declines a plant swap politely.", "Say thank you first."),
    plain("one-bracket-hint", "pest-lookup", "Looks up one pest.", "Start with the damage.", "argument-hint: [pest name]\n", False, fields={"argument-hint": "[pest name]"}),
    C("description-as-list", "new-skill", b"---\nname: new-skill\ndescription: [TODO: say what this is for]\n---\nNothing yet.\n",
      "new-skill", "[TODO: say what this is for]", "Nothing yet.", False, "either", "description is not a string"),
    # ---- names and required fields
    C("name-mismatch", "greenhouse-main", b"---\nname: greenhouse\ndescription: Keeps a greenhouse cool.\n---\nOpen the vents.\n",
      "greenhouse", "Keeps a greenhouse cool.", "Open the vents.", False, "warn", "name differs from directory"),
    C("display-name", "fruit-cage", b"---\nname: Fruit Cage Builder\ndescription: Sizes a fruit cage.\n---\nMeasure the bushes.\n",
      "Fruit Cage Builder", "Sizes a fruit cage.", "Measure the bushes.", False, "warn", "name characters"),
    C("namespaced-name", "graft", b"---\nname: orchard:graft\ndescription: Walks through a whip graft.\n---\nMatch the cambium.\n",
      "orchard:graft", "Walks through a whip graft.", "Match the cambium.", False, "warn", "name characters"),
    plain("non-ascii-name", "盆栽养护", "说明盆栽的浇水方法。", "先看土壤。", note="the spec's text says both 'unicode' and a-z"),
    C("missing-name", "water-butt", b"---\ndescription: Sizes a water butt for a roof.\n---\nMeasure the roof.\n", "water-butt", "Sizes a water butt for a roof.", "Measure the roof.", False, "warn", "missing name"),
    C("missing-description", "rake-care", b"---\nname: rake-care\n---\nOil the handle.\n", None, None, None, False, "skip", "missing description"),
    plain("long-description", "crop-rotation", LONG, "Legumes go first.", strict=False, outcome="warn", cause="description over 1024 characters"),
    # ---- other fields
    plain("extra-keys", "order-manure", "Orders a load of manure.", "Confirm the price.", "version: 0.3.1\ntags: [soil, orders]\ndisable-model-invocation: true\n", False,
          fields={"version": "0.3.1", "tags": ["soil", "orders"], "disable-model-invocation": True}),
    plain("nested-metadata", "sun-map", "Maps sun and shade.", "Note the hour.", 'metadata: {"host": {"requires": {"bins": ["suncalc"]}}}\n', False,
          fields={"metadata": {"host": {"requires": {"bins": ["suncalc"]}}}}),
    plain("tools-spaces", "notes-commit", "Commits garden notes.", "Stage the notes.", "allowed-tools: Bash(git add *) Bash(git commit:*) Read\n",
          fields={"allowed-tools": ["Bash(git add *)", "Bash(git commit:*)", "Read"]}),
    plain("tools-commas", "notes-search", "Searches garden notes.", "Try the Latin name.", "allowed-tools: Read, Grep, Bash(ls -l:*)\n",
          fields={"allowed-tools": ["Read", "Grep", "Bash(ls -l:*)"]}, note="the spec says space-separated"),
    plain("tools-list", "notes-edit", "Edits garden notes.", "Keep the dates.", "allowed-tools:\n  - Read\n  - Edit  # notes only\n",
          fields={"allowed-tools": ["Read", "Edit"]}, note="the spec says a string"),
    # ---- body text
    plain("dir-placeholder", "zone-finder", "Finds a hardiness zone.", "Open ${CLAUDE_SKILL_DIR}/zones.txt or {baseDir}/zones.txt; save to ${HOME}/zone.",
          files={"zone-finder/zones.txt": b"8b\n"}, checks={"render": {"arguments": "", "contains": ["Open @DIR@/zones.txt or @DIR@/zones.txt", "${HOME}/zone"]}}),
    plain("arguments-and-dollars", "seed-budget", "Prices a seed order.", "Price $ARGUMENTS. Postage is $1.50; sum with awk '{s+=$2}'.",
          checks={"render": {"arguments": "peas beans kale", "contains": ["Price peas beans kale.", "$1.50", "{s+=$2}"]}}),
    plain("inline-command", "today-jobs", "Lists today's garden jobs.", "Today: !`echo monday`. Keep {{ bed }} and {name}.",
          checks={"render": {"arguments": "", "contains": ["!`echo monday`", "{{ bed }} and {name}"]}}, note="assumes inline commands are off by default"),
    # ---- bundled files and layout
    plain("odd-resources", "show-entry", "Fills in a flower show entry.", "See RULES.md and templates/.",
          files={"show-entry/RULES.md": b"One vase.\n", "show-entry/templates/2025/entry form.txt": b"Class:\n", "show-entry/assets/rosette.png": b"\x89PNG\r\n\x1a\n\x00\x00\xff"},
          checks={"resources": ["RULES.md", "assets/rosette.png", "templates/2025/entry form.txt"]}),
    plain("script-positional", "bed-area", "Works out a bed's area.", "Run `python scripts/area.py 3 4 --unit m`.",
          files={"bed-area/scripts/area.py": b"import argparse\nfrom shapes import area\np = argparse.ArgumentParser()\np.add_argument('side', type=int, nargs=2)\np.add_argument('--unit')\na = p.parse_args()\nprint(area(*a.side), a.unit)\n",
                 "bed-area/scripts/shapes.py": b"def area(a, b):\n    return a * b\n"},
          checks={"run": {"script": "scripts/area.py", "argv": ["3", "4", "--unit", "m"], "stdout": "12 m\n"}}),
    plain("script-as-module", "seed-count", "Counts seeds for a row.", "Run `python -m scripts.count 5` from this folder.",
          files={"seed-count/scripts/__init__.py": b"", "seed-count/scripts/rates.py": b"PER_METRE = 20\n",
                 "seed-count/scripts/count.py": b"import sys\nfrom scripts.rates import PER_METRE\nprint(int(sys.argv[1]) * PER_METRE)\n"},
          checks={"run": {"script": "scripts/count.py", "argv": ["5"], "stdout": "100\n"}}),
    plain("script-shell", "row-names", "Prints a row marker.", "Run `./scripts/mark.sh \"runner beans\"`.",
          files={"row-names/scripts/mark.sh": b'#!/usr/bin/env bash\ncat >/dev/null\nrows=("$@")\necho "${#rows[@]}:${rows[0]}"\n'},
          checks={"run": {"script": "scripts/mark.sh", "argv": ["runner beans"], "stdout": "1:runner beans\n"}}),
    plain("nested-skill", "orchard", "Routes orchard questions.", "Pick a sub-skill.",
          files={"orchard/plums/SKILL.md": b"---\nname: plums\ndescription: Thins plums.\n---\nLeave one per spur.\n"},
          checks={"names": ["orchard", "plums"]}),
    plain("category-folders", "skills/.trial/veg/leek-blanch", "Blanches leeks.", "Earth them up.", checks={"names": ["leek-blanch"]}),
    plain("symlinked", "store/onion-sets", "Plants onion sets.", "Tips just showing.", links={"installed/onion-sets": "../store/onion-sets"}, root="installed", checks={"names": ["onion-sets"]}),
    plain("duplicate-name", "a/watering", "Waters pots.", "Little and often.", outcome="warn", cause="duplicate name",
          files={"b/watering/SKILL.md": b"---\nname: watering\ndescription: Waters beds.\n---\nDeep and rare.\n"}, note="either may win, the same one every time; the diagnostic names both"),
    plain("sibling-reference", "bean-poles", "Puts up bean poles.", "Tie as in [knots](../knots/references/hitch.md).",
          files={"knots/SKILL.md": b"---\nname: knots\ndescription: Garden knots.\n---\nSee references.\n", "knots/references/hitch.md": b"Two turns.\n"},
          checks={"read": {"path": "../knots/references/hitch.md", "text": "Two turns.\n"}}),
]
