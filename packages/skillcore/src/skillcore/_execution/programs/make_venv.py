"""Build ./venv around the wheels that were unpacked into ./packages, without running any of them.

The result holds no path to itself, so it can be moved.
"""

import compileall
import os
import venv
from pathlib import Path

venv.create("venv", symlinks=os.name != "nt")
(site,) = Path("venv").glob("Lib/site-packages" if os.name == "nt" else "lib/*/site-packages")
site.rmdir()
Path("packages").rename(site)

for program in site.glob("bin/*"):
    target = Path("venv", "Scripts" if os.name == "nt" else "bin", program.name)
    if os.path.lexists(target) or not program.is_file():
        continue
    content = program.read_bytes()
    first, _, rest = content.partition(b"\n")
    # A long path to the installing Python is written as a line that is both shell and Python.
    if first.startswith(b"#!") and (b"python" in first or rest.startswith(b"'''exec'")):
        content = b"#!/usr/bin/env python3\n" + rest
    target.write_bytes(content)
    target.chmod(0o755)
    program.unlink()

# Scripts write no bytecode, so without this every run would compile all that it imports.
compileall.compile_dir(site, quiet=2)
