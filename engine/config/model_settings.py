"""The settings for models."""

from __future__ import annotations

from .setting import Setting

MODEL_SETTINGS = {
    "fallbackModel": Setting(list, [], "Up to three [models](models.md#faults) to try when yours is unavailable."),
    "switchModelsOnFlag": Setting(
        bool, True, "`false` keeps a request that safeguards stop from going to another model."
    ),
    "availableModels": Setting(list, [], "The only [models](models.md#restricting-models) that can be chosen."),
    "enforceAvailableModels": Setting(bool, False, "`true` holds the default model to that list too."),
    "modelOverrides": Setting(dict, {}, "Your provider's id for each of Anthropic's."),
    "contextWindows": Setting(dict, {}, "The window, in tokens, of each model whose server does not tell.", live=True),
    "apiKeyHelper": Setting(str, "", "A shell command that prints the [API key](models.md#keys)."),
    "awsAuthRefresh": Setting(str, "", "A shell command that renews your [AWS sign-in](models.md#clouds)."),
    "awsCredentialExport": Setting(str, "", "A shell command that prints [AWS keys](models.md#clouds) as JSON."),
    "gcpAuthRefresh": Setting(str, "", "A shell command that renews your [Google Cloud sign-in](models.md#clouds)."),
    "advisorModel": Setting(str, "", "A model that the agent may [consult](unattended.md#the-advisor).", live=True),
}
