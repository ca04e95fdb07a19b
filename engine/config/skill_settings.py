"""The settings for skills."""

from __future__ import annotations

from .setting import Setting

SKILL_SETTINGS = {
    "skillOverrides": Setting(dict, {}, "By name, [who sees a skill](skills.md#what-the-model-sees).", live=True),
    "disableBundledSkills": Setting(bool, False, "`true` drops the [bundled skills](skills.md).", live=True),
    "disableSkillShellExecution": Setting(
        bool, False, "`true` runs no [command in a skill](skills.md#commands-in-a-body).", live=True, strict=True
    ),
    "skillListingMaxDescChars": Setting(int, 1536, "Where a skill's description is cut for the model.", live=True),
    "skillListingBudgetFraction": Setting(float, 0.01, "The share of the window for the list of skills.", live=True),
}
