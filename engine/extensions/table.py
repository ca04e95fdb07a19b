"""Every extension, in the order of their tools."""

from __future__ import annotations

from ..extension import Extension
from .advisor import Advisor
from .background.extension import Background
from .goal.extension import Goal
from .hook_handlers import HookHandlers
from .lsp.extension import LanguageServers
from .mailbox import Mailbox
from .mcp.extension import Mcp
from .plugin_host import PluginHost
from .schedule.extension import Schedule
from .skills.extension import Skills
from .structured_output import StructuredOutput
from .subagents.extension import Subagents
from .task_list.extension import TaskList
from .web.extension import Web
from .worktrees.extension import Worktrees

EXTENSIONS: tuple[type[Extension], ...] = (
    *(HookHandlers, Subagents, Skills, Background, TaskList, Web, Worktrees, LanguageServers, Mcp, PluginHost),
    *(Goal, Schedule, Advisor, Mailbox, StructuredOutput),
)
