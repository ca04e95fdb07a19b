from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from piton.engine.config.settings import Source
from piton.engine.permissions.rulebook import Rulebook
from piton.engine.permissions.rules import Rule, split_rules
from piton.engine.rule_checks import check_rule, policy_problems
from piton.engine.tools.registry import TOOLS


def covers(verdict, text, tool, **arguments):
    rule = Rule.parse(verdict, text, Source("settings.json", Path()))
    return not rule.ignored and rule.governs(tool, "") and rule.matches_input(arguments)


@pytest.mark.parametrize(
    ("domain", "hits", "misses"),
    [
        ("A.dev.", ["a.dev", "A.DEV.:8080"], ["b.a.dev", "a.dev@b.dev", "b.dev\\@a.dev"]),
        ("*.a.dev", ["b.a.dev", "c.b.a.dev"], ["a.dev", "ba.dev"]),
        ("a.*", ["a.dev"], ["a.b.dev"]),
        ("*", ["a.b.dev"], []),
        ("*a" * 20 + "b", ["a" * 60 + "b"], ["a" * 60]),
    ],
)
def test_domains(domain, hits, misses):
    rule = f"WebFetch(domain:{domain})"
    assert [host for host in hits + misses if covers("allow", rule, "WebFetch", url=f"https://{host}/x")] == hits


def test_names_of_mcp_tools_agents_and_skills():
    for rule in ("mcp__db", "mcp__db__*", "mcp__db__list_*", "mcp__db__list_rows"):
        assert (covers("allow", rule, "mcp__db__list_rows"), covers("allow", rule, "mcp__db2__list_rows")) == (
            True,
            False,
        )
    assert (covers("deny", "mcp__*", "mcp__db__a"), covers("allow", "mcp__*", "mcp__db__a")) == (True, False)
    assert [covers("deny", "Task(Explore)", "Agent", subagent_type=name) for name in ("Explore", "Plan")] == [
        True,
        False,
    ]
    assert covers("deny", "Agent(model : hai*)", "Agent", model="haiku")
    assert not covers("deny", "Agent(model:*)", "Agent")
    assert covers("allow", "Skill(kit:ship *)", "Skill", skill="kit:ship", args="now")
    assert [covers(verdict, "Skill(ship)", "Skill", skill="web:ship") for verdict in ("deny", "allow")] == [True, False]


def test_cd_rules_match_whole_paths_and_an_allow_rule_makes_a_list(site):
    book = Rulebook(site.config(allowed_tools=("Cd(~/code/*)",), disallowed_tools=("Cd(~/code/old)",)), ())
    folders = ["code/a", "code/a/b", "code/old", "other"]
    assert [book.may_enter(site.home / folder) for folder in folders] == [True, False, False, False]


def test_a_parameter_rule_goes_by_the_input_as_sent(policy, verdict):
    guarded = policy(allow=["Bash"], deny=["Bash(run_in_background:true)", "Bash(timeout:*)"])
    inputs = [{"run_in_background": True}, {"run_in_background": False}, {"timeout": 5}]
    assert [verdict(guarded, "Bash", "make", arguments=sent) for sent in inputs] == ["deny", "allow", "allow"]
    assert verdict(guarded, "Bash", "timeout 5 make") == "deny"


@pytest.mark.parametrize(
    ("rules", "path", "expected"),
    [
        ([".env*", "!.env.example"], ".env.example", "allow"),
        ([".env*", "!.env.example"], ".env.local", "deny"),
        (["!.env.example", ".env*"], ".env.example", "deny"),
        (["/.env*", "!.env.example"], ".env.example", "deny"),
        (["secrets/*", "!secrets/open.txt"], "secrets/open.txt", "allow"),
        (["secrets/**", "!secrets/open.txt"], "secrets/open.txt", "deny"),
        (["a[b"], "a[b", "deny"),
    ],
)
def test_exceptions_and_odd_patterns(policy, verdict, rules, path, expected):
    assert verdict(policy(deny=[f"Read({rule})" for rule in rules]), "Read", path) == expected


def test_an_exception_does_not_reach_into_another_file(site, verdict):
    site.write(site.home / ".claude/settings.json", '{"permissions": {"deny": ["Read(.env*)"]}}')
    assert verdict(site.policy(deny=["Read(!.env)"]), "Read", ".env") == "deny"


def test_a_path_under_a_members_name_grants_nothing_but_still_restricts_that_tool(policy, verdict):
    mistaken = policy(allow=["Write(docs/**)"], deny=["Write(src/**)"])
    assert [verdict(mistaken, "Write", path) for path in ("docs/a", "src/a")] == ["ask", "deny"]
    assert ["should be written Edit(" in problem for problem in mistaken.problems] == [True, True]


def test_a_flawed_rule_is_named_and_costs_only_itself(policy, verdict):
    flawed = ["Bash(git reset:* --hard)", "Bash(command:rm *)", "Reed(a)", "mcp__db__a(b:c)", "Read(./.env:*)"]
    sound = ["Bash(ls *)", "WebFetch(domain:a.dev)", "mcp__*", "Agent(Plan)", "Skill(a *)", "Cd(~/a)", "WebSearch"]
    loaded = policy(deny=flawed + sound)
    assert [
        rule for rule in flawed + sound if any(f" {rule} " in problem for problem in policy_problems(loaded))
    ] == flawed
    assert [rule for rule in flawed + sound if check_rule("deny", rule)] == flawed
    assert verdict(loaded, "Bash", "ls") == "deny"


def test_a_tool_is_known_to_the_rules_once_it_is_in_the_registry(policy, monkeypatch):
    loaded = policy(deny=["Size"])
    assert policy_problems(loaded)
    monkeypatch.setitem(TOOLS, "Size", TOOLS["Read"])
    assert (policy_problems(loaded), check_rule("allow", "Size")) == ([], None)


def test_a_typed_allow_rule_that_could_never_match_is_explained():
    never = ["", "Bash(", "Bash()", "*", "Bsah(ls)", "Bash(timeout:5)", "Read(!a)", "WebFetch(https://a.dev/*)"]
    sound = ["Bash(make:*)", "mcp__db__list_*", "Edit(/docs/**)", "Read"]
    assert [rule for rule in never + sound if check_rule("allow", rule)] == never


PIECES = [*"a*?[]!\\/.:~#-() ,\n\0\ud800İ", "**", "../", ".env", "domain:", "timeout:", "rm ", ":*"]
NAMES = ["Read(", "Edit(", "Bash(", "WebFetch(", "Skill(", "Agent(", "Grep(", "mcp__a(", "*(", ""]
rules = st.builds("{}{})".format, st.sampled_from(NAMES), st.lists(st.sampled_from(PIECES), max_size=6).map("".join))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(rules, st.sampled_from(["allow", "ask", "deny"]))
def test_no_rule_raises_or_lifts_a_denial(site, verdict, rule, kind):
    policy = site.policy(deny=["Read(.env)", "Bash(rm *)"])
    policy.remember(kind, [rule, *split_rules(rule)])
    assert {verdict(policy, *call) for call in [("Read", ".env"), ("Bash", "cat .env"), ("Bash", "rm a")]} == {"deny"}
    assert site.decide(policy, "Edit", "src/a").reason
    assert covers(kind, rule, "WebFetch", url="https://a.dev") in (True, False)
    assert check_rule(kind, rule) or not Rule.parse(kind, rule, Source("", Path())).ignored


def test_a_no_break_space_in_a_command_is_pointed_out():
    assert "no-break space" in check_rule("deny", "Bash(git\xa0push *)")
