"""Which code makes the results."""

import functools
import hashlib
import platform
from pathlib import Path

import genomes
import worlds

_LIBRARIES = ("evoworlds", "deap", "numba", "numpy", "scipy")


def versions() -> dict[str, str]:
    from importlib.metadata import version

    libraries = {name: version(name) for name in _LIBRARIES}
    return libraries | {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
    }


@functools.cache
def source_digest() -> str:
    """A hash of our own source: two installs from git can differ under one version number."""
    packages = (Path(file).parent for file in (__file__, genomes.__file__, worlds.__file__))
    texts = sorted(file.read_text(encoding="utf-8") for package in packages for file in package.rglob("*.py"))
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]
