"""Run a script as `python -m` would from its package's home, but in the working folder."""

# ruff: noqa: E402
import sys

del sys.path[0]  # the working folder, whose files must not pass for modules

import os
import runpy
import types

_, root, home, module, *sys.argv = sys.argv
folders = [os.path.dirname(sys.argv[0])]
while len(folders[-1]) > len(root):
    folders.append(os.path.dirname(folders[-1]))

if not module:
    sys.path[:] = [folders[0], *sys.path, root]
    runpy.run_path(sys.argv[0], run_name="__main__")
else:
    # These come last, so that a package's own types.py or logging.py hides nothing.
    sys.path[:] = [*filter(None, [home]), *sys.path, *folders]
    if not home:  # the skill's folder is itself the package
        sys.modules["__skill__"] = types.ModuleType("__skill__")
        sys.modules["__skill__"].__path__ = [root]
    runpy.run_module(module, run_name="__main__", alter_sys=True)
