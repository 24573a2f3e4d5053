"""Prints where this Python looks for packages under a prefix, relative to that prefix."""

import site
import sys
from pathlib import Path

prefix = Path(sys.argv[1]).resolve()
usual = prefix / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
for folder in [*map(Path, site.getsitepackages()), usual]:
    # /usr/local lies within /usr, and is another prefix.
    if folder.parents[2] == prefix:
        print(folder.relative_to(prefix))
        break
