"""Fails unless each C++ block of the manual is part of the library, or of a program that the tests build.

usage: check_snippets.py SOURCE_DIR
"""

import re
import sys
from pathlib import Path


def stripped(text):
    """The lines without their indentation, and between newlines so that only whole lines match."""
    return "\n" + "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"


def is_built(source):
    """Whether a meson.build in its folder or the two above names it, with or without its suffix."""
    name = re.compile(rf"['/]{re.escape(source.stem.removesuffix('_test'))}(_test)?(\.cpp)?'")
    scripts = (folder / "meson.build" for folder in source.parents[:3])
    return any(script.exists() and name.search(script.read_text()) for script in scripts)


root = Path(sys.argv[1])
sources = [stripped(source.read_text(encoding="utf-8"))
           for folder in ("docs/examples", "test") for source in (root / folder).rglob("*.cpp")
           if "compile_errors" not in source.parts and is_built(source)]
sources += [stripped(source.read_text(encoding="utf-8"))
            for folder in ("include", "src") for source in (root / folder).rglob("*.[chi][pn][pl]")]
blocks = 0
strays = []
for page in [*root.glob("README.md"), *sorted(root.glob("docs/*.md"))]:
    text = page.read_text(encoding="utf-8")
    for block in re.finditer(r"^ *```(?:cpp|c\+\+)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
        blocks += 1
        if not any(stripped(block[1]) in source for source in sources):
            line = text.count("\n", 0, block.start()) + 1
            strays.append(f"{page.relative_to(root)}:{line}: this block is in no program that the tests build")
if strays or blocks == 0:
    sys.exit("\n".join(strays) or "the manual has no C++ blocks")
print(f"{blocks} blocks are in tested programs")
