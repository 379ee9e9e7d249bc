"""Read users' files, and write ours so that a crash leaves the old file or the new one."""

import json
import os
from pathlib import Path
from typing import Any

from genomes.errors import InputError

FORMAT_VERSION = 1
MAX_FILE_BYTES = 2**30

PathLike = str | os.PathLike[str]


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"the file is larger than the limit of {limit // 2**20} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = 1 + error.object.count(b"\n", 0, error.start)
        raise InputError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode("utf-8") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, holds: str, content: dict[str, Any], indent: int | None = None) -> None:
    stamp = {"format": f"evoworlds-{holds}", "version": FORMAT_VERSION}
    write_atomically(path, json.dumps(stamp | content, indent=indent, allow_nan=False) + "\n")


def read_json(path: Path, *holds: str) -> dict[str, Any]:
    """The content of a file that `write_json` wrote, with any of `holds`."""
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply") from None
    if not isinstance(content, dict) or content.pop("format", None) not in [f"evoworlds-{h}" for h in holds]:
        raise InputError(f"not an evoworlds {' or '.join(holds)} file")
    check_version(content.pop("version", None))
    return content


def check_version(version: object) -> None:
    if version != FORMAT_VERSION:
        raise InputError(
            f"the file has format version {version!r}, and this evoworlds reads version {FORMAT_VERSION}"
        )
