"""Before a turn: give a new session its system prompt, or tell an old one what has changed."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from uuid import uuid4

from ..config.import_answers import save_import_answer
from ..config.load import Config
from ..data import Access, Json, PitonError
from ..events import Emit, Notice, PermissionAsked
from ..history.log import SessionLog
from ..history.sent import declared_tools
from ..permissions.policy import Policy
from ..questions import Questions
from .memory import load_memory
from .memory_files import Memory, MemoryFile, sections
from .news import news
from .styles import chosen_style
from .system_prompt import facts_now, note, scripted_digest, system_blocks
from .told import entries, told_in

IMPORTS = "imports"
"""Stands where a tool's name would, in the question about them."""


class Briefing:
    def __init__(self, config: Config, log: SessionLog, emit: Emit, policy: Policy, questions: Questions) -> None:
        self._config, self._log, self._emit = config, log, emit
        self._policy, self._questions = policy, questions
        self._latest: Memory | None = None
        self._warned: set[str] = set()
        self._has_compared_tools = False
        self._asked: set[Path] = set()
        self._loaded: list[Json] = []

    def take_loaded(self) -> list[Json]:
        """The files that have entered the context since this was last called, as hooks are told of them."""
        loaded, self._loaded = self._loaded, []
        return loaded

    def instructions(self) -> str:
        """What the user's own files say, without anything that the model wrote."""
        return sections((self._latest or self._read()).instructions)

    def files_in_context(self) -> list[tuple[str, int]]:
        """The name and the length of each file that the model has now, or would get with a first prompt."""
        told = told_in(self._log.rows)
        files = told.files if told else entries((self._latest or self._read()).files)
        return [(self._config.paths.abbreviate(Path(name)), file["length"]) for name, file in files.items()]

    def is_outdated(self) -> bool:
        """Whether the flags give a resumed session another system prompt or output schema than it has."""
        if self._config.flags.keeps_stored_prompt or not (wanted := scripted_digest(self._config)):
            return False
        told = told_in(self._log.rows)
        return told is not None and told.facts.get("scripted") != wanted

    async def survey(self) -> Memory:
        """The files that apply now. It asks nothing and logs nothing."""
        told = told_in(self._log.rows)
        return await asyncio.to_thread(self._read, told.touched if told else ())

    async def preview(self, shell: str) -> list[Json]:
        """The system prompt that a new session would get. It asks nothing and logs nothing."""
        memory = await asyncio.to_thread(self._read)
        style = await asyncio.to_thread(chosen_style, self._config, self._policy, lambda problem: None)
        return await asyncio.to_thread(system_blocks, self._config, shell, memory, style)

    async def follow(self, touched: Sequence[Path]) -> None:
        """Before each request, while no call is open: give the model the instructions that apply to these files."""
        if not touched or not (told := told_in(self._log.rows)):
            return
        memory = await self._load([*told.touched, *touched])
        if own := [file for file in memory.files if file.scope == "auto" and file.path in touched]:
            self._log.append("system", subtype="memory", memoryFiles=entries(own))  # it need not be told what it wrote
        if new := [file for file in memory.files if file.touched and file.name not in told.files]:
            text = f"These instructions of the user's apply to files that you are working on:\n\n{sections(new)}"
            self._log.add_text(note(text), meta=True, memoryFiles=entries(new))
            self._note_loaded(new, "nested_traversal")
            self._emit(Notice(f"Loaded {', '.join(self._config.short_name(file.path) for file in new)}."))

    async def update(self, shell: str, tools: Callable[[], list[Json]], *, anew: bool = False) -> None:
        """With `anew`, as after a compaction, the session gets a new system prompt."""
        config, log = self._config, self._log
        told = None if anew else told_in(log.rows)
        memory = await self._load(told.touched if told else ())
        style = await asyncio.to_thread(chosen_style, config, self._policy, (problems := []).append)
        self._warn(problems)
        facts = facts_now(config, style)
        if not told:
            system = await asyncio.to_thread(system_blocks, config, shell, memory, style)
            files = entries(memory.files)
            moved = system.pop(1) if config.flags.is_prompt_static and config.flags.system_prompt is None else None
            log.append("system", subtype="prefix", system=system, tools=tools(), facts=facts, memoryFiles=files)
            if moved:
                log.add_text(note(moved["text"]), meta=True, facts=facts)
            self._has_compared_tools = True
            self._note_loaded(memory.files, "compact" if anew else "session_start")
            return
        if not self._has_compared_tools and self._questions.attended:
            self._has_compared_tools, declared = True, declared_tools(log.rows)
            if missing := [
                tool["name"] for tool in tools() if tool["name"] not in declared and "__" not in tool["name"]
            ]:
                self._emit(Notice(f"This session began without {', '.join(missing)}. /compact adds them."))
        text, files = await asyncio.to_thread(news, told, facts, memory, style)
        if text:
            log.add_text(note(text), meta=True, facts=facts, memoryFiles=files or None)

    def _note_loaded(self, files: list[MemoryFile], reason: str) -> None:
        for file in (file for file in files if file.scope != "auto"):
            is_rule = file.touched and "rules" in file.path.parent.parts
            why = "include" if file.importer else "path_glob_match" if is_rule else reason
            paths = {"file_path": file.path, "trigger_file_path": file.touched, "parent_file_path": file.importer}
            named = {name: str(path) for name, path in paths.items() if path}
            self._loaded.append(named | {"memory_type": file.scope.title(), "load_reason": why})

    def _read(self, touched: Sequence[Path] = ()) -> Memory:
        self._latest = memory = load_memory(self._config, self._policy, touched)
        return memory

    async def _load(self, touched: Sequence[Path]) -> Memory:
        memory = await asyncio.to_thread(self._read, touched)
        if (files := [path for path in memory.unanswered if path not in self._asked]) and await self._approve(files):
            memory = await asyncio.to_thread(self._read, touched)
        self._warn(memory.problems)
        return memory

    async def _approve(self, files: list[Path]) -> bool:
        names = [self._config.paths.abbreviate(path) for path in files]
        reason = "this project's instructions import them from outside the working directories"
        access, arguments = Access("read", str(files[0])), {"files": names}
        question = PermissionAsked(str(uuid4()), IMPORTS, access, arguments, None, reason)
        answer = None if self._policy.mode == "dontAsk" else await self._questions.ask(question)
        self._asked.update(files)
        if answer is None:
            how = "it is imported from outside the working directories. Run `piton` here and approve it in /memory"
            self._warn([f"{name} is not loaded: {how}." for name in names])
        elif answer.allow or answer.lasting:
            try:
                await asyncio.to_thread(save_import_answer, self._config, files, answer.allow)
            except PitonError as error:
                self._warn([f"{error} So the imports are not loaded."])
        return bool(answer and answer.allow)

    def _warn(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._warned:
                self._warned.add(problem)
                self._emit(Notice(problem, "warning"))
