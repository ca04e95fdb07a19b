"""/context, /usage, /btw and /recap: what is shown over the conversation and leaves it alone."""

from __future__ import annotations

from collections.abc import Coroutine

from ...engine.data import PitonError
from ...engine.events import Event, Notice, ReplyDiscarded, TextStreamed
from ...engine.session import Session
from ...widgets.dialogs.dialog import Form, paragraph
from ...widgets.reports import context_blocks, session_blocks, total_blocks
from ...widgets.transcript.answer import Answer
from ...widgets.viewport import Block, Viewport
from ..commands.reports import NO_QUESTION, recap_text, wants_whole_context
from .helping import Helping
from .stage import Stage


class Reporting:
    def __init__(self, stage: Stage, session: Session, helping: Helping) -> None:
        self._stage, self._session, self._helping = stage, session, helping
        self._side_question: Form | None = None

    def context(self, argument: str) -> None:
        async def fill(blocks: list[Block]) -> None:
            report = await self._session.reports.context()
            blocks[:] = context_blocks(report, str(self._session.config.project.cwd), whole=whole)

        whole = wants_whole_context(argument)
        form = self._open("Context", [_waiting("Counting…")])
        self._fill(form, fill(form.body.blocks))

    def usage(self) -> None:
        async def fill(blocks: list[Block]) -> None:
            blocks[-1:] = total_blocks(await self._session.reports.total_usage())

        form = self._open("Usage", [*session_blocks(self._session.reports.session_usage()), _waiting("Adding up…")])
        self._fill(form, fill(form.body.blocks))

    def side_question(self, question: str) -> None:
        """Closing it does not lose the answer: without a question, the last one is shown again."""

        async def fill(blocks: list[Block]) -> None:
            answer: Answer | None = None

            def show(event: Event) -> None:
                nonlocal answer
                if isinstance(event, ReplyDiscarded):
                    answer, blocks[1:] = None, [_waiting("Trying again…")]
                elif isinstance(event, TextStreamed):
                    if not answer:
                        del blocks[1:]
                        answer = Answer(blocks.append)
                    answer.feed(event.text)
                self._stage.views.dialog.redraw(0.05)

            await self._session.asides.answer(question, show)

        if question:
            asked = paragraph(("› ", "bold claude"), (question[:1000], "inactive"), gap=False)
            self._side_question = form = self._open("Side question", [asked, _waiting("Thinking…")])
            self._fill(form, fill(form.body.blocks))
        elif self._side_question:
            self._helping.show(self._side_question)
        else:
            raise PitonError(NO_QUESTION)

    def recap(self) -> None:
        async def tell() -> None:
            self._session.notify(Notice(await recap_text(self._session)))

        if self._session.log.rows:
            self._stage.views.working.flash("Writing a recap…", style="inactive")
        self._stage.run(tell(), holds_keys=False)

    def _open(self, title: str, blocks: list[Block]) -> Form:
        form = Form([(title, "bold")], Viewport(blocks), hints=self._stage.keymap.hint("help:dismiss", "closes"))
        self._helping.show(form)
        return form

    def _fill(self, form: Form, work: Coroutine[None, None, None]) -> None:
        self._stage.run(work, lambda why: form.body.blocks.append(paragraph((why, "error"))), holds_keys=False)


def _waiting(text: str) -> Block:
    return paragraph((text, "inactive"))
