"""/skills and /reload-skills"""

from __future__ import annotations

from ...engine.config.json_files import save_setting
from ...engine.config.load import Config
from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.extensions.skills.catalogue import Catalogue, named
from ...engine.extensions.skills.extension import Skills
from ...engine.extensions.skills.listing import VISIBILITIES, overrides, visibility
from ...engine.extensions.skills.skill import Skill
from ...engine.session import Session
from ..commands.listings.skills import as_text, skill_facts
from ..controllers.picking import Option, Picker, Picking, Stay
from ..controllers.stage import Stage

STATES = {
    "on": ("on", "success", "The model sees its description"),
    "name-only": ("name only", "suggestion", "The model sees only its name"),
    "user-invocable-only": ("you only", "warning", "Only you can start it"),
    "off": ("off", "inactive", "Nobody can start it"),
}
STATE_COLUMN, NAME_COLUMN = 11, 26


async def open_panel(stage: Stage, session: Session, picking: Picking, argument: str) -> None:
    catalogue, config = session.agent.extension(Skills).catalogue, session.config
    if argument == "reload":
        return session.notify(Notice(await as_text(session, argument)))
    await catalogue.refresh()
    return picking.open(
        Picker(
            "Skills",
            lambda: _options(catalogue, config),
            {"select:accept": lambda name: _cycle(config, named(catalogue.skills, name or ""))},
            [("select:accept", "change who sees it")],
            searchable=True,
            is_preview_short=True,
        )
    )


def _options(catalogue: Catalogue, config: Config) -> list[Option]:
    options = [Option([("✗ ", "error"), (problem, "")], [], None) for problem in catalogue.problems]
    chosen = overrides(config)
    for skill in catalogue.skills:
        state, style, meaning = STATES[visibility(skill, chosen)]
        label = [
            (state.ljust(STATE_COLUMN), style),
            (f"/{skill.name} ".ljust(NAME_COLUMN), ""),
            (skill.description, "inactive"),
        ]
        about = [(skill.description, ""), (f"\n{meaning}.", "inactive")]
        options.append(Option(label, [(skill_facts(skill), "inactive")], skill.name, about=about))
    return options


def _cycle(config: Config, skill: Skill | None) -> Stay:
    if not skill:
        return Stay()
    state = VISIBILITIES[(VISIBILITIES.index(visibility(skill, overrides(config))) + 1) % len(VISIBILITIES)]
    layers = config.settings.layers("skillOverrides")
    own = next((value for value, source in layers if source.path == config.paths.settings), {})
    save_setting(config.paths, "skillOverrides", own | {skill.name: state})
    config.reload_settings()
    if visibility(skill, overrides(config)) != state:
        raise PitonError(f"Other settings than {config.paths.abbreviate(config.paths.settings)} decide on this skill.")
    return Stay((f"/{skill.name}: {STATES[state][2].lower()}.", "success"))
