"""/permissions: the rules in force, recent denials, and an editor for one rule."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...engine.config.layers import local_settings_path
from ...engine.data import PitonError
from ...engine.gate import Denial
from ...engine.permissions.rules import Rule, Verdict
from ...engine.permissions.saving import add_rules, remove_rule
from ...engine.rule_checks import check_rule
from ...engine.session import Session
from ...widgets.lines import Span
from ...widgets.subjects import short_path
from .drafting import Drafting
from .picking import Option, Picker, Picking, Stay

STYLES: dict[Verdict, str] = {"allow": "success", "ask": "warning", "deny": "error"}
COLUMN = 8


class RulesPanel:
    def __init__(self, session: Session, picking: Picking, drafting: Drafting) -> None:
        self._session, self._config, self._picking, self._drafting = session, session.config, picking, drafting

    def listing(self) -> Picker:
        session, cwd = self._session, str(self._config.project.cwd)
        about = "Such as Bash(make *), Edit(/docs/**) or Read(.env)."
        options = [_option(("+", "suggestion"), "Add a rule", "", partial(self._editor, ""), about)]
        for denial in session.gate.denials:
            call = _as_rule(denial, cwd)
            act, about = partial(self._after_denial, denial, call), f"{call}\nRefused: {denial.reason}."
            options.append(_option(("denied", "bold error"), call, "recently", act, about))
        for rule in session.policy.rules:
            act, about = partial(self._change, rule), f"{rule.text}\nFrom {rule.source.name}."
            options.append(_option((rule.verdict, STYLES[rule.verdict]), rule.text, rule.source.name, act, about))
        for folder in map(self._config.paths.abbreviate, self._config.working_folders):
            options.append(_option(("folder", "inactive"), folder, "", Stay, "A working directory."))
        about = "For this session. To keep it, put it in permissions.additionalDirectories."
        adding = partial(self._drafting.put_command, "/add-dir ")
        options.append(_option(("+", "suggestion"), "Add a folder", "", adding, about))
        return Picker(
            "Permissions",
            lambda: options,
            {"select:accept": lambda act: act() if act else self._editor(self._picking.typed)},
            [("select:accept", "edit")],
            title=lambda: f"{session.status().mode_label} mode",
            searchable=True,
            is_preview_short=True,
        )

    def _after_denial(self, denial: Denial, call: str) -> Picker:
        kind, target = denial.access
        retry = Option(
            [("Tell the agent that it may try this again", "")],
            [],
            partial(self._drafting.put, f"You may try this again: {call}"),
        )
        for rule in self._session.policy.rules:
            if str(rule) in denial.reason and rule.verdict != "allow":  # no allow rule would outweigh it
                return self._change(rule)
        paths = {
            "read": f"Read(/{target})",
            "write": f"Edit(/{target})",
            "connect": f"WebFetch(domain:{target.rpartition(':')[0]})",
        }
        return self._editor(paths.get(kind, call), more=[retry])

    def _change(self, rule: Rule) -> Picker:
        if rule.source.scope == "managed" or (rule.source.scope == "flag" and not rule.source.path):
            raise PitonError(f"That rule comes from {rule.source.name}, so it cannot be changed here.")
        return self._editor(rule.text, rule, [Option([("Remove this rule", "error")], [], partial(self._remove, rule))])

    def _editor(self, text: str, old: Rule | None = None, more: list[Option] | None = None) -> Picker:
        config = self._config
        places = {config.paths.settings: "for you, everywhere"}
        if config.trusted:
            places = {local_settings_path(config.project): "for you, in this project", **places}
            places[config.project.cwd / ".claude/settings.json"] = "for everyone in this project"
        if old and old.source.path:
            places = {old.source.path: "where it is now"} | {
                path: who for path, who in places.items() if path != old.source.path
            }
        saves: dict[tuple[Verdict, Path], object] = {
            (verdict, path): partial(self._save, verdict, path, old) for path in places for verdict in STYLES
        }
        options = [
            Option(
                [(verdict.ljust(COLUMN), STYLES[verdict]), (places[path], "")], [(self._name(path), "inactive")], save
            )
            for (verdict, path), save in saves.items()
        ]
        options += more or []
        selected = saves[old.verdict, next(iter(places))] if old else None
        actions = {"select:accept": lambda act: act()}
        hints = [("select:accept", "save")]
        return Picker("Rule", lambda: options, actions, hints, selected=selected, entry=text, is_step=True)

    def _save(self, verdict: Verdict, path: Path, old: Rule | None) -> Picker:
        text = self._picking.typed.strip()
        if why := check_rule(verdict, text):
            raise PitonError(why)
        if old and (old.verdict, old.text, old.source.path) == (verdict, text, path):
            return self.listing()
        add_rules(self._config, path, verdict, [text])
        return self._remove(old)

    def _remove(self, rule: Rule | None) -> Picker:
        if rule and rule.source.path:
            remove_rule(self._config, rule.source.path, rule.verdict, rule.text)
        elif rule:
            self._session.policy.forget(rule.text)
        self._config.reload_settings()
        return self.listing()

    def _name(self, path: Path) -> str:
        cwd = self._config.project.cwd
        return str(path.relative_to(cwd)) if path.is_relative_to(cwd) else self._config.paths.abbreviate(path)


def _as_rule(denial: Denial, cwd: str) -> str:
    kind, target = denial.access
    if kind in ("use", "confirm") or not target:
        return target or denial.tool
    return f"{denial.tool}({short_path(target, cwd)})"


def _option(kind: Span, text: str, source: str, act: Callable[[], object], about: str) -> Option:
    label = [(kind[0].ljust(COLUMN), kind[1]), (text, "")]
    return Option(label, [(source, "inactive")], act, about=[(about, "inactive")])
