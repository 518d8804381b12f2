"""Tables in the docs, between `<!-- NAME -->` and `<!-- /NAME -->`."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def markdown(header, lines):
    rows = ["| " + " | ".join(map(str, line)) + " |" for line in [header, *lines]]
    return "\n".join([rows[0], "|---" * len(header) + "|", *rows[1:]])


def fill(page, name, section):
    text = page.read_text()
    if not (between := re.search(f"<!-- {name} -->(.*)<!-- /{name} -->", text, re.DOTALL)):
        raise SystemExit(f"{page} lacks the markers <!-- {name} --> and <!-- /{name} -->. Put them back.")
    page.write_text(f"{text[: between.start(1)]}\n\n{section}\n\n{text[between.end(1) :]}")
