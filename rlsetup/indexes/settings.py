"""The package sources that the user already has, with what the command line changes about them."""

from __future__ import annotations

import atexit
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from rlsetup.environment import stored_spec
from rlsetup.indexes import certificates, mirrors, pip_config, urls, uv, uv_config
from rlsetup.indexes.mirrors import Mirror
from rlsetup.indexes.model import Index, Setting
from rlsetup.indexes.urls import Login
from rlsetup.system import paths
from rlsetup.system.errors import BadInput
from rlsetup.system.language import _

_STALL_SECONDS = 30
_RETRIES = 5
FIRST_INDEX, FIRST_MATCH, BEST_MATCH = "first-index", "unsafe-first-match", "unsafe-best-match"


# Compared by identity: connections and pages are remembered for each one that is loaded.
@dataclass(frozen=True, eq=False)
class Sources:
    cache: Path
    """uv's cache folder."""
    indexes: tuple[Index, ...] = ()
    """The ordinary sources, local ones first. The ranked ones come last, in their order."""
    index_strategy: str = BEST_MATCH
    """How several indexes combine, in uv's words. The best match is pip's way."""
    torch_index: str | None = None
    """The root of PyTorch's index; None if it is left out."""
    rocm_index: str | None = None
    """AMD's index; None if ROCm's builds are to be sought in folders of PyTorch's, like all others."""
    offline: bool = False
    constraints: tuple[str, ...] = ()
    """URLs of constraints files."""
    constraint_lines: tuple[str, ...] = field(default=(), repr=False)
    """Constraints that stand in uv's settings themselves."""
    mirror: Mirror | None = None
    cert: Path | None = None
    client_cert: Path | None = None
    trusted_hosts: tuple[str, ...] = ()
    proxy: str | None = field(default=None, repr=False)
    logins: tuple[Login, ...] = ()
    stall_seconds: float = _STALL_SECONDS
    retries: int = _RETRIES
    link_mode: str | None = None
    python_mirror: str | None = field(default=None, repr=False)
    """Where uv fetches Pythons from."""
    origins: Mapping[str, str] = field(default_factory=dict)
    """The variable, file or option behind each setting, by the setting's name, and behind each index's server."""

    @property
    def downloads(self) -> Path:
        """They are kept inside uv's cache, so that its setting moves them and `uv cache clean` removes them."""
        return self.cache / "rlsetup-v1"

    def index_of(self, variant: str) -> str | None:
        return (variant.startswith("rocm") and self.rocm_index) or self.torch_index


def load(
    *,
    mirror: str | None = None,
    torch_index: str | None = None,
    offline: bool = False,
    prefix: Path | None = None,
    of_project: Iterable[tuple[str, str]] | None = None,
) -> Sources:
    """Each setting is pip's, for the environment at `prefix`, or uv's where pip has none. A project's come on top."""
    chosen = mirrors.named(mirror) if mirror else None
    of_uv, of_pip = uv_config.read(), pip_config.read(prefix)
    options = of_uv | of_pip
    if chosen:
        options |= {"index-url": Setting(chosen.index, f"--mirror {mirror}"), "no-index": ""}
        options.setdefault("python-install-mirror", chosen.pythons)
    if bundle := certificates.from_variables():
        options.setdefault("cert", bundle)
    for option, value in _stored_in(prefix) if of_project is None else of_project:
        adds = option in ("extra-index-url", "find-links")
        options[option] = f"{options.get(option, '')} {value.replace(' ', '%20')}" if adds else value
    offline = offline or uv_config.is_on(options.get("offline"))
    logins: list[Login] = []
    origins = {name: value.origin for name, value in options.items() if isinstance(value, Setting)}

    def url_of(location: str) -> str:
        url, login = urls.parse(location)
        logins.extend(filter(None, [login]))
        if isinstance(location, Setting):
            origins.setdefault(urls.server(url), location.origin)
        return url

    def usable(url: str) -> bool:
        # pip passes over a folder that isn't there, and uv would stop at it.
        return os.access(urls.local_path(url), os.F_OK) if urls.is_local(url) else not offline

    indexes = [Index(url_of(location), flat=True) for location in pip_config.words(options.get("find-links", ""))]
    strategy, configured = _indexes(options, offline)
    indexes += [replace(index, url=url_of(index.url)) for index in configured]
    indexes.sort(key=lambda index: (index.ranked, not (index.ranked or urls.is_local(index.url))))
    torch_location = _torch_location(torch_index, chosen, options)
    torch_url = url_of(torch_location) if torch_location else None
    rocm_url = url_of(rocm_location) if (rocm_location := _rocm_location(torch_location)) else None
    constraints = tuple(
        url_of(word) for tool in (of_pip, of_uv) for word in pip_config.words(tool.get("constraint", ""))
    )
    return Sources(
        cache=_passing_cache() if uv_config.is_on(options.get("no-cache")) else uv.cache_folder(),
        indexes=tuple(dict.fromkeys(index for index in indexes if usable(index.url))),
        index_strategy=strategy,
        torch_index=torch_url if torch_url and (urls.is_local(torch_url) or not offline) else None,
        rocm_index=rocm_url if rocm_url and (urls.is_local(rocm_url) or not offline) else None,
        offline=offline,
        constraints=constraints,
        constraint_lines=tuple(options.get("constraint-dependencies", "").splitlines()),
        mirror=chosen,
        cert=_path(options.get("cert")),
        client_cert=_path(options.get("client-cert")),
        trusted_hosts=tuple(host.rpartition("://")[2].strip("/") for host in options.get("trusted-host", "").split()),
        proxy=_proxy(options.get("proxy")),
        logins=tuple(logins),
        stall_seconds=_number(options, "timeout", _STALL_SECONDS) or _STALL_SECONDS,
        retries=int(_number(options, "retries", _RETRIES)),
        link_mode=options.get("link-mode"),
        python_mirror=options.get("python-install-mirror"),
        origins=origins,
    )


def _stored_in(prefix: Path | None) -> Iterable[tuple[str, str]]:
    """A repair must find a project's packages where the install did."""
    spec = stored_spec.load(prefix) if prefix else None
    named = spec.project.indexes if spec and spec.project else ()
    return (entry for entry in named if entry[0] in ("index-url", "extra-index-url", "find-links"))


def _indexes(options: Mapping[str, str], offline: bool) -> tuple[str, list[Index]]:
    """Whoever gives uv an index of their own relies on its order to keep a public namesake of their package out."""
    if uv_config.is_on(options.get("no-index")):
        return BEST_MATCH, []
    location = options.get("index-url") or (None if offline else uv.default_index())
    main = [Index(_plausible(location))] if location else []
    extra = [Index(word) for word in pip_config.words(options.get("extra-index-url", ""))]
    own = [replace(index, url=_plausible(index.url)) for index in uv_config.indexes()]
    strategy = options.get("index-strategy", FIRST_INDEX)
    if not own or strategy == BEST_MATCH:
        return BEST_MATCH, [*main, *extra, *own]
    ranked = [replace(index, ranked=True) for index in (*own, *extra, *main)]
    return FIRST_MATCH if strategy == FIRST_MATCH else FIRST_INDEX, ranked


def _torch_location(asked: str | None, mirror: Mirror | None, options: Mapping[str, str]) -> str | None:
    preset = os.environ.get("RLSETUP_TORCH_INDEX")
    if asked := asked or preset:
        origin = "RLSETUP_TORCH_INDEX" if asked == preset else "--torch-index"
        return None if asked.lower() == "none" else _plausible(Setting(asked, origin))
    if uv_config.is_on(options.get("no-index")):
        return None
    return mirror.torch_index if mirror else mirrors.PYTORCH


def _rocm_location(torch_location: str | None) -> str | None:
    """Whoever replaces PyTorch's index, or leaves it out, doesn't expect another server to be asked for torch."""
    if asked := os.environ.get("RLSETUP_ROCM_INDEX"):
        return None if asked.lower() == "none" else _plausible(Setting(asked, "RLSETUP_ROCM_INDEX"))
    return None if torch_location is None or isinstance(torch_location, Setting) else mirrors.ROCM


def _plausible(location: str) -> str:
    """An address that lacks its https:// would pass for a folder that isn't there, and be dropped in silence."""
    if "://" in location or urls.is_local(location) or os.access(paths.typed(location), os.F_OK):
        return location
    raise urls.invalid(location)


def _passing_cache() -> Path:
    folder = tempfile.mkdtemp(prefix="rlsetup-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _path(value: str | None) -> Path | None:
    return paths.typed(value) if value else None


def _proxy(value: str | None) -> str | None:
    return f"http://{value}" if value and "://" not in value else value


def _number(options: Mapping[str, str], name: str, default: int) -> float:
    value = options.get(name, str(default))
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]*)?", value):
        raise BadInput(
            _("The setting {name} of pip or uv must be a number, not {value}.").format(name=name, value=value)
        )
    return float(value)
