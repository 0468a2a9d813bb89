"""What the catalog and tools cost in o200k tokens. tiktoken fetches that encoding on first use.

uv run --with tiktoken python -m benchmarks.prompt
"""

import json

import tiktoken

from skillcore import Toolkit

from .harness import print_table
from .libraries import SIZES, TEMPLATES, library


def main():
    encoding = tiktoken.get_encoding("o200k_base")

    def tokens(*texts):
        return sum(len(encoding.encode(text)) for text in texts)

    def schemas(kit):
        return json.dumps([tool._asdict() for tool in kit.tools])

    kit = Toolkit(TEMPLATES)
    heading = kit.catalog.partition("\n- ")[0]
    own = tokens(*(text for s in kit.registry.values() for text in (s.name, s.description)))
    per_skill = (tokens(kit.catalog) - tokens(heading) - own) / len(kit.registry)
    print_table(
        "Overhead in tokens", ["Fixed", "Per skill"], [[tokens(heading, schemas(kit)), per_skill]]
    )

    kits = {count: Toolkit(library(count)) for count in SIZES}
    print_table(
        "Catalog and tool schemas, with the default budget",
        ["Skills", "Characters", "Tokens"],
        ([n, len(k.catalog + schemas(k)), tokens(k.catalog, schemas(k))] for n, k in kits.items()),
    )


if __name__ == "__main__":
    main()
