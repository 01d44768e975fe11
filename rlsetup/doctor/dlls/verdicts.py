"""Judge why Windows didn't load a library."""

from __future__ import annotations

from dataclasses import dataclass

from rlsetup.doctor.dlls import cures, symptoms
from rlsetup.doctor.dlls.facts import RUNTIME_NEEDED, Facts, Suspect, is_runtime
from rlsetup.doctor.dlls.walk import Flaw, Link
from rlsetup.model.findings import Finding
from rlsetup.system.language import N_, _

_GIGABYTE = 1e9
_SYMBOLS_SHOWN = 3
_FOLDERS_SHOWN = 8


@dataclass(frozen=True)
class _Meaning:
    id: str
    codes: tuple[int, ...]
    words: str


_FLAWS: dict[Flaw, _Meaning] = {
    "missing": _Meaning("dll-missing", (symptoms.MISSING,), N_("not found")),
    "unreadable": _Meaning("dll-blocked", (), N_("can't be read")),
    "truncated": _Meaning("dll-wrong-arch", (symptoms.BAD_IMAGE,), N_("cut short")),
    "invalid": _Meaning("dll-wrong-arch", (symptoms.BAD_IMAGE,), N_("not a valid DLL")),
    "foreign": _Meaning("dll-wrong-arch", (symptoms.BAD_IMAGE,), N_("built for {arch}")),
    "lacks-symbols": _Meaning("dll-wrong-version", (symptoms.NO_SYMBOL, symptoms.NO_ORDINAL), N_("lacks {symbol}")),
}


def describe(link: Link) -> str:
    """What is wrong with a library, in a few words."""
    assert link.flaw is not None
    return _(_FLAWS[link.flaw].words).format(arch=link.arch, symbol=next(iter(link.lacking), ""))


def judge(facts: Facts) -> Finding | None:
    """The verdict, if the error's number or the import tables give one."""
    if facts.code in symptoms.BLOCKED:
        return _blocked(facts)
    if facts.code in symptoms.NO_MEMORY:
        return _out_of_memory(facts)
    if culprit := _culprit(facts):
        return _runtime(facts, culprit) if _is_shared_runtime(culprit) else _flawed(facts, culprit)
    return None


def judge_sound_files(facts: Facts) -> Finding | None:
    """The verdict when every file is in its place and as it was installed."""
    if old := next((one for one in facts.suspects if one.version and one.version < RUNTIME_NEEDED), None):
        return _runtime(facts, old)
    if facts.code not in (symptoms.INIT_FAILED, symptoms.ACCESS_VIOLATION) or facts.library is None:
        return None
    summary = _("{chain}: failed to initialise").format(chain=_chain(facts, facts.library.name))
    evidence = (str(facts.library), _("All that it imports is there, and the Visual C++ runtime is recent."))
    advice = _("Try a clean environment. If it fails there too, suspect security software, or a processor without AVX.")
    advice, remedy = cures.set_aside(facts.library) if facts.library_is_stray else (advice, None)
    return Finding("dll-init-failed", facts.failure.area, "fail", summary, evidence, advice, remedy=remedy)


def _culprit(facts: Facts) -> Suspect | None:
    """The first flaw that gives the error that was seen, else the first that could be to blame."""
    possible = [suspect for suspect in facts.suspects if _could_be_to_blame(suspect, facts)]
    return min(possible, key=lambda one: (not _explains(one.link, facts.code), one.link.delayed), default=None)


def _could_be_to_blame(suspect: Suspect, facts: Facts) -> bool:
    link = suspect.link
    if link.delayed and not (symptoms.in_delay_load(facts.failure) or facts.code == symptoms.INIT_FAILED):
        return False
    if link.flaw == "missing" and facts.library is None:
        # A whole package was walked, and that takes in optional parts which nothing has loaded.
        return bool(suspect.damage) or _explains(link, facts.code)
    return link.flaw is not None


def _explains(link: Link, code: int | None) -> bool:
    return link.flaw is not None and code in _FLAWS[link.flaw].codes


def _is_shared_runtime(suspect: Suspect) -> bool:
    unfit = suspect.link.flaw in ("missing", "lacks-symbols")
    return unfit and is_runtime(suspect.link.name) and not suspect.damage


def _flawed(facts: Facts, suspect: Suspect) -> Finding:
    link = suspect.link
    assert link.flaw is not None
    id = _FLAWS[link.flaw].id
    if link.flaw == "lacks-symbols" and suspect.owner == "torch" and not suspect.damage:
        id = cures.BUILT_FOR_ONE_TORCH.get(suspect.importer_owner or "", id)
    advice, remedy = cures.for_missing(suspect) if link.path is None else cures.for_unfit(suspect)
    summary = f"{_chain(facts, *link.chain)}: {describe(link)}"
    return Finding(id, facts.failure.area, "fail", summary, _evidence(facts, suspect), advice, remedy=remedy)


def _runtime(facts: Facts, suspect: Suspect) -> Finding:
    state = describe(suspect.link) if suspect.link.flaw else ""
    if suspect.version and suspect.version < RUNTIME_NEEDED:
        words = _("version {found} is too old ({needed} or newer is needed)")
        state = words.format(found=_dotted(suspect.version), needed=_dotted(RUNTIME_NEEDED))
    advice, remedy = cures.for_runtime(suspect)
    summary = f"{_chain(facts, *suspect.link.chain)}: {state}"
    evidence = _evidence(facts, suspect)
    return Finding("vc-runtime-old", facts.failure.area, "fail", summary, evidence, advice, remedy=remedy)


def _blocked(facts: Facts) -> Finding:
    summary = _("{chain}: blocked by Windows (error {code})").format(chain=_loading(facts), code=facts.code)
    evidence = [str(facts.library)] if facts.library else []
    if facts.smart_app_control:
        evidence.append(_("Smart App Control is on."))
    advice = _(
        "A security policy or antivirus software refuses this file. On a managed PC, ask for an allow rule. On your"
        " own, use WSL or review Windows Security; Smart App Control can't always be switched on again."
    )
    return Finding("dll-blocked", facts.failure.area, "fail", summary, tuple(evidence), advice)


def _out_of_memory(facts: Facts) -> Finding:
    summary = _("{chain}: memory and the page file ran out").format(chain=_loading(facts))
    evidence = (_("{size:.1f} GB of memory is free.").format(size=facts.free_memory / _GIGABYTE),)
    advice = _(
        "Close other programs and use fewer workers. Let Windows manage the page file, on a drive with room: this"
        " opens the setting, under Advanced, Virtual memory."
    )
    settings = (("SystemPropertiesPerformance.exe",),)
    return Finding("paging-file-too-small", facts.failure.area, "fail", summary, evidence, advice, settings)


def _evidence(facts: Facts, suspect: Suspect) -> tuple[str, ...]:
    link, lines = suspect.link, []
    if link.path:
        lines.append(_("The copy that won: {path}").format(path=link.path))
    if link.flaw == "foreign":
        lines.append(_("This Python is built for {arch}.").format(arch=facts.arch))
    if len(link.lacking) > 1:
        symbols = ", ".join(link.lacking[:_SYMBOLS_SHOWN])
        lines.append(
            _("{count} symbols are lacking, such as {symbols}").format(count=len(link.lacking), symbols=symbols)
        )
    if suspect.damage:
        words = _("{package} installed {path}, which has since been removed or changed.")
        lines.append(words.format(package=suspect.damage.package, path=suspect.damage.path))
    elif link.path is None:
        if facts.searched:
            lines.append(_("Searched: {folders}").format(folders="; ".join(map(str, facts.searched[:_FOLDERS_SHOWN]))))
        lines += [_("{path} won't do: {flaw}").format(path=one.path, flaw=describe(one)) for one in suspect.unfit]
    return tuple(lines)


def _loading(facts: Facts) -> str:
    return _chain(facts, facts.library.name) if facts.library else facts.failure.module


def _chain(facts: Facts, *names: str) -> str:
    return " -> ".join([facts.failure.module, *names])


def _dotted(version: tuple[int, int]) -> str:
    return "{}.{}".format(*version)
