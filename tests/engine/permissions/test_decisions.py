import json

import pytest

from piton.engine.config import layers
from piton.engine.permissions.policy import Grant, Policy
from piton.engine.rule_checks import policy_problems

CALLS = [
    *(("Read", "a"), ("Read", "~/a"), ("Edit", "a"), ("Edit", "docs/a"), ("Edit", ".git/config")),
    *(("Bash", "ls"), ("Bash", "make"), ("Bash", "touch a"), ("Bash", "git push"), ("Bash", "curl a")),
    *(("Bash", "rm -r ~"), ("AskUserQuestion", "")),
]
RULES = {"allow": ["Bash(make *)", "Edit(/docs/**)"], "ask": ["Bash(git push *)"], "deny": ["Bash(curl *)"]}


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("default", "allow ask ask allow ask allow allow ask ask deny ask allow"),
        ("acceptEdits", "allow ask allow allow ask allow allow allow ask deny ask allow"),
        ("plan", "allow ask deny deny deny allow ask ask ask deny ask allow"),
        ("auto", "allow classify allow allow classify allow allow classify ask deny ask allow"),
        ("dontAsk", "allow deny deny allow deny allow allow deny deny deny deny deny"),
        ("bypassPermissions", "allow allow allow allow allow allow allow allow ask deny ask allow"),
    ],
)
def test_what_each_mode_decides(site, mode, expected):
    policy = site.policy(mode, **RULES)
    decisions = [site.decide(policy, *call) for call in CALLS]
    assert [decision.verdict for decision in decisions] == expected.split()
    assert all(decision.reason and not decision.reason[0].isupper() for decision in decisions)
    policy._config.settings.broken.append("settings.json does not parse")
    assert {site.decide(policy, *call).verdict for call in CALLS[:-1]} <= {"ask", "deny"}


def test_a_reason_names_the_rule_its_file_and_the_part(site):
    site.write(site.project / ".claude/settings.json", json.dumps({"permissions": RULES}))
    policy = site.policy()
    assert [site.decide(policy, "Bash", command).reason for command in ("make", "ls; curl a", "make | x y")] == [
        "the allow rule Bash(make *) from .claude/settings.json covers it",
        "the deny rule Bash(curl *) from .claude/settings.json covers `curl a`",
        "no rule allows `x y`",
    ]


def test_plan_mode_writes_only_the_plan_and_can_leave_commands_to_the_classifier(site, verdict):
    planning = site.policy("plan", allow=["Bash", "Edit"], ask=["Bash(git push *)"])
    planning.plan_file = site.home / ".piton/plans/a.md"
    assert [verdict(planning, "Write", f"~/.piton/plans/{name}") for name in ("a.md", "b.md")] == ["allow", "deny"]
    assert verdict(planning, "Bash", "ls > a", sandbox="auto-allows") == "ask"
    planning.classifies_in_plan = True
    assert [verdict(planning, "Bash", command) for command in ("ls", "make", "git push")] == [
        "allow",
        "classify",
        "ask",
    ]


def test_auto_mode_suspends_rules_that_run_anything(site, verdict):
    broad = ["Bash", "Bash(python3 *)", "Bash(node*)", "Bash(npm run *)", "Bash(uv run python:*)", "Bash(sudo *)"]
    auto = site.policy("auto", allow=[*broad, "Bash(npm run test *)", "Bash(python3 -m pytest *)"])
    assert {verdict(auto, "Bash", c) for c in ("python3 a", "node a", "npm run a", "uv run python a")} == {"classify"}
    assert {verdict(auto, "Bash", command) for command in ("npm run test", "python3 -m pytest")} == {"allow"}
    strict = site.config(
        mode="auto", allowed_tools=("Bash(make)",), settings='{"autoMode": {"classifyAllShell": true}}'
    )
    assert [verdict(Policy(strict), "Bash", command) for command in ("make", "ls")] == ["classify", "allow"]


def test_the_sandbox_allows_all_but_what_a_scoped_rule_restricts(site, verdict):
    policy = site.policy(ask=["Bash", "Bash(git push *)"], deny=["Read(.env)"])
    commands = ["make > a", "cat $FILE", "git push", "rm -r ~", "cat .env"]
    found = [verdict(policy, "Bash", command, sandbox="auto-allows") for command in commands]
    assert found == ["allow", "allow", "ask", "ask", "deny"]
    assert verdict(policy, "Bash", "ls", sandbox="confines") == "ask"


def test_outside_reads_can_be_blocked_even_in_bypass_mode(site, verdict):
    blocking = site.policy("bypassPermissions", allow=["Read"], blockReadsOutsideWorkingDirectories=True)
    blocking.scratch = site.home / ".piton/scratch"
    calls = [("Read", "~/a"), ("Bash", "cat ~/a"), ("Read", "a"), ("Bash", "cat ~/.piton/scratch/a")]
    assert [verdict(blocking, *call) for call in calls] == ["deny", "ask", "allow", "allow"]
    assert blocking.readability(site.home / "a") == "hidden"


def test_searches_hide_what_a_rule_restricts(site):
    policy = site.policy(deny=["Read(secrets/**)"], ask=["Read(.env)"])
    paths = [site.project / name for name in ("secrets/key.txt", ".env", "README.md", "../home/a")]
    for tool in ("Grep", "Glob"):
        assert [policy.readability(path, tool) for path in paths] == ["hidden", "hidden", "open", "outside"]


def test_the_user_can_open_the_claude_folder_for_a_session_but_not_its_settings(site, verdict):
    policy = site.policy("acceptEdits", allow=["Edit(/.claude/**)"])
    grant = site.decide(policy, "Write", ".claude/skills/a/SKILL.md").grant
    policy.accept(grant)
    paths = [".claude/agents/b.md", ".claude/settings.local.json", ".claude/a/.git/config", "~/.claude/CLAUDE.md"]
    assert ([verdict(policy, "Write", path) for path in paths], grant.saved) == (["allow", "ask", "ask", "ask"], False)


def test_worktrees_and_memory_are_not_protected(site, verdict):
    paths = ["worktrees/a/x.py", "agent-memory/a/notes.md", "worktrees/a/.git/config", "agent-memory/a/run.sh"]
    editing = site.policy("acceptEdits")
    assert [verdict(editing, "Write", f".claude/{path}") for path in paths] == ["allow", "allow", "ask", "ask"]


def test_a_circle_of_links_is_refused(site, verdict):
    (site.project / "loop").symlink_to("loop")
    assert verdict(site.policy("acceptEdits"), "Write", "loop/a") == "deny"


def test_rules_reload_and_the_sessions_own_stay(site, verdict):
    config = site.config()
    policy = Policy(config)
    policy.accept(Grant("", ("Bash(make *)",)))
    site.write(site.home / ".claude/settings.json", '{"permissions": {"deny": ["Bash(ls *)", "Bsah"]}}')
    config.reload_settings()
    assert (verdict(policy, "Bash", "ls"), verdict(policy, "Bash", "make")) == ("deny", "allow")
    assert policy_problems(policy) == ["~/.claude/settings.json: the deny rule Bsah names no known tool."]
    policy.forget("Bash(make *)")
    assert (verdict(policy, "Bash", "make"), [rule.text for rule in policy.rules]) == ("ask", ["Bash(ls *)", "Bsah"])


def test_managed_settings_can_shut_out_all_other_rules(site, verdict):
    only = {"allowManagedPermissionRulesOnly": True, "permissions": {"allow": ["Bash(make *)"]}}
    assert verdict(Policy(site.config(settings=json.dumps(only))), "Bash", "make") == "allow"
    site.write(layers.MANAGED_FOLDER / "managed-settings.json", json.dumps(only))
    policy = site.policy(allow=["Bash(npm *)"])
    refused = site.decide(policy, "Bash", "npm test")
    assert (verdict(policy, "Bash", "make"), refused.verdict, refused.grant) == ("allow", "ask", None)


def test_a_tool_that_the_flag_leaves_out_is_neither_offered_nor_run(site, verdict):
    policy = Policy(site.config(tools=("read",)))
    assert (policy.offers("Read", "read"), policy.offers("Bash", "run")) == (True, False)
    assert verdict(policy, "Bash", "ls") == "deny"
