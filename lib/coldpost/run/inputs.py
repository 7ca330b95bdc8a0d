"""What a run depends on, as digests: while none of them changes, its result may be reused.

Each input has a label. A file's is "root:relative path", so that it means the same on another machine and after a
folder is moved. "size:" stands before that of a file that was only tested, and "variable:" before an environment
variable.
"""

import ast
import hashlib
import os
import platform
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import scipy.linalg  # noqa: F401  (so that its BLAS is loaded, and `versions` finds it)
from threadpoolctl import threadpool_info

from coldpost import _shipped
from coldpost.run.kernel.kernels import matplotlib_settings
from coldpost.run.kernel.watch import Access, Kind, stamp
from coldpost.run.notebook import Notebook, names_in
from coldpost.run.outputs import DIGEST_LENGTH, digest

# These are imported before the watch begins, so their versions stand for their files.
_PRELOADED = ("numpy", "scipy", "pandas", "matplotlib", "seaborn", "pillow", "python-dateutil")
_PACKAGE = Path(_shipped.__file__).resolve().parent
_SITES = [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]
_PROGRAMS = (sys.executable, "/bin", "/sbin", "/usr/bin", "/usr/sbin")
_SYSTEM = (sysconfig.get_path("stdlib"), "/proc", "/sys", "/dev", "/etc", "/usr/share/zoneinfo", "/usr/share/fonts")
_SLOW_HASH = 100_000  # rounds: a variable may hold a password, which a receipt must not give away


@cache
def library_digest() -> str:
    """A digest of coldpost's own code, with the claims' wording and the templates."""
    paths = [path for path in sorted(_PACKAGE.rglob("*")) if path.suffix in (".py", ".yml", ".html", ".txt")]
    code = [path for path in paths if _shipped.NOTEBOOKS not in path.parents]
    sources = [path for path in code if not any(part[0] == "." for part in path.relative_to(_PACKAGE).parts)]
    return hashlib.sha256(b"\0".join(path.read_bytes().replace(b"\r\n", b"\n") for path in sources)).hexdigest()


@cache
def versions() -> dict[str, str]:
    """The versions of Python, the preloaded packages and their BLAS, by name."""
    blas = {f"{pool['internal_api']} {pool['version']}" for pool in threadpool_info() if pool["user_api"] == "blas"}
    packages = {name: version(name) for name in _PRELOADED}
    return {"python": platform.python_version(), **packages, "blas": ", ".join(sorted(blas))}


def state(label: str, folder: Path) -> str | int | None:
    """What a receipt would keep of an input as it is now: a digest or a size, or None if it is missing."""
    root, _, name = label.partition(":")
    if root == "variable":
        return _variable_digest(name, os.environ[name]) if name in os.environ else None
    if root == "size":
        return _size(stamp(_locate(name, folder)))
    return _digest(_locate(label, folder))


def _locate(label: str, folder: Path) -> Path:
    root, _, name = label.partition(":")
    if root == "site":
        return next((place / name for place in _SITES if (place / name).exists()), _SITES[0] / name)
    if root == "matplotlib":
        return matplotlib_settings() / name
    return {"data": _shipped.DATA, "folder": folder, "downloads": _downloads(), "absolute": Path()}[root] / name


def _downloads() -> Path:
    """The folder of downloaded data sets, which each machine and each shell may place where it likes."""
    return Path(os.environ.get("COLDPOST_DATA") or os.devnull).expanduser().absolute()


def _size(stamped: list[int] | None) -> int | None:
    return stamped[0] if stamped else None


@cache
def _variable_digest(name: str, value: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), os.fsencode(name), _SLOW_HASH).hex()[:DIGEST_LENGTH]


def _digest(path: Path) -> str | None:
    """A digest of a file's bytes or of a folder's names, or None if there is nothing to read."""
    return _digest_once(path, tuple(stamp(path) or ()))


@lru_cache(maxsize=100_000)
def _digest_once(path: Path, _stamp: tuple[int, ...]) -> str | None:
    try:
        if path.is_dir():
            return digest(b"\0".join(sorted(map(os.fsencode, os.listdir(path)))))  # noqa: PTH208
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]
    except (OSError, ValueError):
        pass
    return None


def states(seen: Sequence[Access], folder: Path, ignored: Sequence[Path]) -> dict[str, str | int | None]:
    """By label, the state of each input of a run. What the run made itself, or found under `ignored`, is not one."""
    found: dict[str, str | int | None] = {}
    written = {access.path for access in seen if access.kind in ("replaced", "touched")}
    replaced_so_far: set[str] = set()
    for access in sorted(seen, key=lambda access: access.kind == "named"):  # what was seen outranks what is presumed
        path = Path(access.path)
        is_own = access.path in (replaced_so_far if access.kind == "read" else written)
        if access.kind == "replaced":
            replaced_so_far.add(access.path)
        elif access.kind == "variable":
            found[f"variable:{access.path}"] = state(f"variable:{access.path}", folder)
        elif is_own or not (label := _label(path, access.relative, folder, ignored)):
            continue
        elif access.kind == "tested":
            found[f"size:{label}"] = _size(access.stamp)
        else:
            found.setdefault(label, _digest(path) if stamp(path) in (access.stamp, None) else "changed during the run")
    return found


def _label(path: Path, relative: bool, folder: Path, ignored: Sequence[Path]) -> str | None:
    """A file's label, or None if it is no input: a part of coldpost or of the system, or under `ignored`."""
    places: list[tuple[Any, str | None]] = [(_shipped.DATA, "data"), (_PACKAGE, None)]
    places += [(place, "site") for place in _SITES]
    places += [(place, None) for place in (*_SYSTEM, *_PROGRAMS, *ignored)]
    for place, root in places:
        if f"{path}{os.sep}".startswith(f"{place}{os.sep}"):  # many times faster than is_relative_to
            return root and f"{root}:{path.relative_to(place).as_posix()}"
    if path.parent == _downloads() and not relative:
        return f"downloads:{path.name}"
    if relative or path.is_relative_to(folder):
        return f"folder:{Path(os.path.relpath(path, folder)).as_posix()}"
    if matplotlib_settings() in (path.parent, path.parent.parent):
        return f"matplotlib:{path.relative_to(matplotlib_settings()).as_posix()}"
    return f"absolute:{path}"


def named_files(notebook: Notebook, values: Mapping[str, Any]) -> list[str]:
    """The existing files that a notebook, its parameters or its own modules name, as paths from its folder.

    Compiled code and other programs open files unseen by Python, so each of these is presumed to be read.
    """
    names = ["matplotlibrc", *notebook.names, *_texts(list(values.values()))]
    found: dict[Path, None] = {}
    while names:
        for path in _candidates(names.pop()):
            if path not in found and os.path.isfile(notebook.folder / path):  # noqa: PTH113  (it never raises)
                found[path] = None
                if path.suffix == ".py":
                    names += _module_names(notebook.folder / path, ".".join(path.parent.parts))
    return [path.as_posix() for path in found]


def assumed(name: str, kind: Kind, folder: Path) -> Access:
    """The access that would be logged if a run in `folder` used the file `name` now."""
    full = os.path.abspath(folder / name)  # noqa: PTH100
    return Access(full, not Path(name).is_absolute(), kind, stamp(full))


def _candidates(name: str) -> list[Path]:
    """The files that a string could mean: as a path, as a dotted module, or as `module:function`."""
    parts = name.partition(":")[0].split(".")
    if not all(part.isidentifier() for part in parts):
        return [Path(name)]
    packages = [Path(*parts[: depth + 1], "__init__.py") for depth in range(len(parts))]
    return [Path(name), Path(*parts).with_suffix(".py"), *packages]


def _module_names(path: Path, package: str) -> list[str]:
    try:
        return list(names_in(ast.parse(path.read_bytes()), package))
    except (SyntaxError, ValueError, OSError):
        return []


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
