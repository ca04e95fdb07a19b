"""Turn a skill and its arguments into what the model reads."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...agent import Agent
from ...config.frontmatter import Document
from ...context.markdown_files import read_text
from ...data import PitonError, defused
from ...mentions import mentions_in
from ...model.request import effort_for
from .discovery import BUNDLED, DOCS
from .injection import outputs_of
from .skill import Skill
from .template import Arguments, parts_of

VARIABLE = re.compile(r"\$\{(\w+)\}")


class Rendered(NamedTuple):
    skill: Skill
    text: str
    mentions: tuple[str, ...]


async def render(agent: Agent, skill: Skill, typed: str) -> Rendered:
    arguments, parts = Arguments(typed, skill.argument_names), list(parts_of(skill.document.body))
    prose = [_filled(agent, skill, arguments.into_text(part.text)) for part in parts if not part.is_command]
    try:
        commands = [arguments.into_command(with_variables(agent, skill, p.text)) for p in parts if p.is_command]
        outputs = await outputs_of(agent, skill, commands)
    except PitonError as error:
        raise PitonError(f"/{skill.name} did not run: {str(error).rstrip('.')}.") from error
    text = "".join(before + output for before, output in zip(prose, [*outputs, ""], strict=True))
    if typed and not arguments.is_used:
        text += f"\n\nARGUMENTS: {typed}"
    # Only where the author wrote the `@`: arguments may have been pasted, and output may be anyone's.
    written = (mention for part in parts if not part.is_command for mention in mentions_in(part.text))
    mentions = (_filled(agent, skill, arguments.into_text(mention)) for mention in written)
    return Rendered(skill, defused(text), tuple(dict.fromkeys(mentions)))


def as_role(agent: Agent, name: str) -> str:
    """A bundled skill as an agent's system prompt. This blocks."""
    file = BUNDLED / f"{name}.md"
    skill = Skill((name,), Document(read_text(file)), "bundled", file, DOCS)
    return with_variables(agent, skill, skill.document.body.replace("$ARGUMENTS", "see the first message."))


def with_variables(agent: Agent, skill: Skill, text: str) -> str:
    config = agent.config
    values = {
        "CLAUDE_SESSION_ID": agent.log.session_id,
        "CLAUDE_EFFORT": effort_for(agent.models.model, config, skill.effort or agent.models.choices.effort) or "",
        "CLAUDE_PROJECT_DIR": config.origin.cwd,
        "CLAUDE_SKILL_DIR": skill.folder or (skill.file.parent if skill.file else ""),
    }
    if skill.plugin:
        values |= {"CLAUDE_PLUGIN_ROOT": skill.plugin.root, "CLAUDE_PLUGIN_DATA": skill.plugin.data}
    if skill.scope == "bundled":
        values |= {"PITON_HOME": config.paths.piton_home, "PITON_SESSIONS": agent.log.path.parent}
        values |= {"CLAUDE_CONFIG_DIR": config.paths.claude_dir}
    return VARIABLE.sub(lambda found: str(values.get(found[1], found[0])), text)


def _filled(agent: Agent, skill: Skill, text: str) -> str:
    text = with_variables(agent, skill, text)
    return skill.plugin.expand(text, agent.config) if skill.plugin else text
