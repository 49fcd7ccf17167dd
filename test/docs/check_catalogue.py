"""Fails unless each operation in the tables of docs/reference.md is timed by an entry of the benchmarks' catalogue.

usage: check_catalogue.py SOURCE_DIR
"""

import re
import sys
from pathlib import Path

# These hold no operations on arrays. Any other section, also a new one, is checked.
EXEMPT_SECTIONS = {"Errors", "Element types", "Shapes and storage", "Evaluation", "Gradients", "Schedules", "Files",
                   "GPU", "Other libraries"}
EXEMPT_NAMES = {"empty"}  # it only allocates


def operations(section):
    """The function or operator that starts each piece of code in the first column. Types have capitals."""
    for line in section.splitlines():
        if line.startswith("| `"):
            for code in re.findall(r"`([^`]+)`", re.split(r"(?<!\\)\|", line)[1]):
                if found := re.match(r"(?:[A-Z][\w<>]*::)?([a-z]\w*|\W+$)", code.replace("\\", "")):
                    yield found[1]


def is_timed(operation, expressions):
    if operation[0].isalpha():
        return re.search(rf"(?<![\w.]){operation}[<(]", expressions)
    return re.search(rf"(?<![^\s(]){re.escape(operation)}[\s\w(]", expressions)


root = Path(sys.argv[1])
entries = (root / "bench/catalogue/entries.txt").read_text(encoding="utf-8").splitlines()
expressions = "\n".join(entry.split(" ; ")[3] for entry in entries if entry and not entry.startswith("#"))
page = (root / "docs/reference.md").read_text(encoding="utf-8")
sections = dict(section.split("\n", 1) for section in re.split(r"^## ", page, flags=re.MULTILINE)[1:])
if gone := EXEMPT_SECTIONS - sections.keys():
    sys.exit(f"docs/reference.md has no section {', '.join(sorted(gone))}")

public = {name for title, text in sections.items() if title not in EXEMPT_SECTIONS for name in operations(text)}
missing = sorted(name for name in public - EXEMPT_NAMES if not is_timed(name, expressions))
if missing:
    sys.exit(f"bench/catalogue/entries.txt has no entry for: {' '.join(missing)}")
if not public:
    sys.exit("docs/reference.md has no operations")
print(f"{len(public - EXEMPT_NAMES)} operations have entries")
