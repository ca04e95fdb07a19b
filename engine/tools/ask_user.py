"""AskUserQuestion: put a choice to the user, and go on with their answer."""

from __future__ import annotations

from uuid import uuid4

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ..data import Json, ToolView
from ..events import Answer, UserAsked
from .base import ConversingTool, ToolContext, ToolError, ToolInput, ToolResult

NO_ANSWER = "The user did not answer. Go on with your best judgement, and say what you chose."


class Option(ToolInput):
    label: str = Field(min_length=1, description="A few words")
    description: str = ""
    preview: str | None = Field(default=None, description="Markdown shown while it is selected, such as code")


class Question(ToolInput):
    question: str = Field(min_length=1)
    header: str = Field(default="", description="Its topic, in up to 12 characters")
    options: list[Option] = Field(min_length=2, max_length=4)
    multiSelect: bool = False


class AskInput(ToolInput):
    questions: list[Question] = Field(min_length=1, max_length=4)
    # Only the user answers, so whatever the model puts in these is dropped.
    answers: SkipJsonSchema[Json | None] = None
    response: SkipJsonSchema[str | None] = None
    annotations: SkipJsonSchema[Json | None] = None
    metadata: SkipJsonSchema[Json | None] = None


class AskUserQuestion(ConversingTool[AskInput]):
    name = "AskUserQuestion"
    description = (
        "Ask the user to choose, when the answer changes what you build and the code cannot tell you. Put the option "
        "that you recommend first. They can always type an answer of their own, so add no option for that."
    )
    input_model = AskInput

    async def run(self, args: AskInput, context: ToolContext) -> ToolResult:
        if len({question.question for question in args.questions}) < len(args.questions):
            raise ToolError("Two questions have the same text, so their answers could not be told apart.")
        questions = [question.model_dump(exclude_none=True) for question in args.questions]
        answer = await context.ask(UserAsked(uuid4().hex, self.name, questions)) or Answer(True)
        annotations = _annotations(args.questions, answer)
        output: Json = {"questions": questions, "answers": dict(answer.picks), **answer.remarks}
        output |= {"annotations": annotations} if annotations else {}
        if not answer.allow:
            told = "The user closed the questions without answering. Wait for what they say next."
            return ToolResult(told, output, ToolView("declined"), is_error=True, ends_turn=True)
        if response := output.get("response"):
            return ToolResult(
                f"The user replied in their own words:\n{response}", output, ToolView("replied", response)
            )
        if not answer.picks:
            return ToolResult(NO_ANSWER, output, ToolView("no answer"))
        lines = "\n".join(f"{question} → {pick}" for question, pick in answer.picks.items())
        lines += "".join(f"\nTheir note on {text} {it['notes']}" for text, it in annotations.items() if it.get("notes"))
        rest = "\nThey left the others open." * (len(answer.picks) < len(questions))
        return ToolResult(
            f"The user answered:\n{lines}{rest}", output, ToolView(" · ".join(answer.picks.values()), lines)
        )


def _annotations(questions: list[Question], answer: Answer) -> Json:
    """By question: the preview of the option that was picked, and whatever came with the answer."""
    found: Json = {
        question.question: {"preview": option.preview}
        for question in questions
        for option in question.options
        if option.preview and option.label == answer.picks.get(question.question)
    }
    if isinstance(given := answer.remarks.get("annotations"), dict):
        found |= {text: found.get(text, {}) | more for text, more in given.items() if isinstance(more, dict)}
    return found
