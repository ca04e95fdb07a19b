"""Whatever the agent asks: a permission, a plan or a choice."""

from __future__ import annotations

from ...engine.context.briefing import IMPORTS
from ...engine.data import Json
from ...engine.events import Answer, PermissionAsked, PlanProposed, Question, UserAsked
from ...engine.permissions.modes import MODES
from ...engine.session import Session
from ...widgets.subjects import short_path, subject_of, tool_label, value_text
from ..commands.changes import diff_in_words
from .dialogue import Dialogue
from .diffs import diff_speech
from .sentences import Sentences


async def put_question(dialogue: Dialogue, session: Session, question: Question) -> Answer:
    if task := session.agent.tasks.all.get(question.agent):
        dialogue.tell(f"The subagent for “{task.description}” asks. A no stops only this call.")
    match question:
        case PermissionAsked() if question.tool == IMPORTS:
            dialogue.tell(f"Asking because {question.reason}.")
            dialogue.say("File", "\n".join(question.arguments["files"]))
            ways = {"Yes, in this project": Answer(True, True), "No, not now": Answer(False)}
            return await dialogue.choose("Send these files to the model?", ways | {"Never here": Answer(False, True)})
        case PermissionAsked():
            return await _permit(dialogue, question, str(session.config.project.cwd))
        case PlanProposed():
            return await _approve(dialogue, question, session.config.settings.get("showClearContextOnPlanAccept"))
        case UserAsked():
            return Answer(True, picks=await _pick_all(dialogue, question.questions))
        case _:
            return Answer(False)


async def _permit(dialogue: Dialogue, question: PermissionAsked, cwd: str) -> Answer:
    title = _present(dialogue, question, cwd)
    dialogue.tell(f"Asking because {question.reason}." * bool(question.reason))
    dialogue.say("Warning", f"This path leads to {question.leads_to}." * bool(question.leads_to))
    dialogue.say("Warning", question.caution)
    ways = {"Yes, for this session" if question.access.kind == "connect" else "Yes": Answer(True)}
    if question.lasting_choice:
        ways[f"Yes, and don't ask again for {question.lasting_choice}"] = Answer(True, lasting=True)
    return await _decide(dialogue, title, ways, "What should it do instead")


def _present(dialogue: Dialogue, question: PermissionAsked, cwd: str) -> str:
    """Says what is to be allowed, and returns the question. Only a diff is ever cut short."""
    (kind, target), arguments = question.access, question.arguments
    if kind == "run":
        dialogue.say("Command", target)
        return f"Run this command{' in the background' * bool(arguments.get('run_in_background'))}?"
    if kind == "connect":
        return f"Let the sandboxed command reach {target}?"
    if kind in ("use", "confirm"):
        dialogue.say("Input", "\n".join(f"{name}: {value_text(value)}" for name, value in arguments.items()))
        return f"Allow {tool_label(question.tool)}?"
    if diff := question.diff:
        dialogue.say("New file" if diff.created else "File", f"{short_path(target, cwd)}, {diff_in_words(diff)}")
        dialogue.read_out(diff_speech(diff))
        return "Create this file?" if diff.created else "Make this edit?"
    return f"Allow {question.tool} {subject_of(arguments, cwd, question.tool)}?"


async def _approve(dialogue: Dialogue, question: PlanProposed, offers_fresh: bool) -> Answer:
    Sentences(dialogue.say, "Plan").finish(question.plan)
    ways = {
        f"Yes, in {MODES[mode]} mode{' and a fresh context' * fresh}": Answer(True, mode=mode, fresh=fresh)
        for fresh in {False, offers_fresh}
        for mode in question.modes
    }
    return await _decide(dialogue, "Carry out this plan?", ways, "What should be different")


async def _decide(dialogue: Dialogue, title: str, ways: dict[str, Answer], prompt: str) -> Answer:
    answer = await dialogue.choose(title, {**ways, "No": Answer(False), "No, with a comment": None})
    return answer or Answer(False, comment=await dialogue.ask(prompt))


async def _pick_all(dialogue: Dialogue, questions: list[Json]) -> dict[str, str]:
    """The heading that a form repeats above each field is read once."""
    picks, heading = {}, ""
    for question in questions:
        whole = question["question"]
        picks[whole] = await _pick(dialogue, question | {"question": whole.removeprefix(heading)})
        heading = whole.rpartition("\n")[0].partition("\n")[0] + "\n"
    return picks


async def _pick(dialogue: Dialogue, question: Json) -> str:
    if not (options := question["options"]):
        dialogue.say("Question", question["question"])
        return await dialogue.ask("Your answer")
    labels = []
    for option in options:
        preview = option.get("preview") and f"{dialogue.store([('Preview', option['preview'])])} reads its preview"
        labels.append(". ".join(filter(None, [option["label"], option["description"].rstrip("."), preview])))
    labels += ["Something else"] * question.get("takesText", True)
    picked = await dialogue.numbers(question["question"], labels, several=question["multiSelect"])
    own = await dialogue.ask("Your answer") if len(options) in picked else ""
    return ", ".join(filter(None, [*(options[at]["label"] for at in picked if at < len(options)), own]))
