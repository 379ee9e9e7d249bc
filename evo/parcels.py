"""Send work to another process, with the text of any code file that it needs."""

import pickle
import sys
from typing import Any

from evo.user_code import MODULE_PREFIX, Code


class Parcel:
    """It arrives as what it holds.

    Classes from a code file cannot be unpickled until that file has been run.
    """

    def __init__(self, content: Any) -> None:
        self._content = content

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        import cloudpickle

        packed = cloudpickle.dumps(self._content)
        used = [
            name for name in list(sys.modules) if name.startswith(MODULE_PREFIX) and name.encode() in packed
        ]
        return _opened, ({name: sys.modules[name].__code_file__ for name in used}, packed)


def _opened(files: dict[str, Code], packed: bytes) -> Any:
    for name, code in files.items():
        if name not in sys.modules:
            code.names  # noqa: B018
    return pickle.loads(packed)
