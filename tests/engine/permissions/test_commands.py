import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from piton.engine.permissions import reach
from piton.engine.permissions.policy import Policy, every_part_matches
from piton.engine.permissions.shell import allowance
from tests.effort import EFFORT

LINES = (Path(__file__).parent / "commands.txt").read_text().splitlines()
TABLE = [(line[:4], line[5:].replace("⏎", "\n")) for line in LINES if line and not line.startswith("#")]
LETTERS = {"allow": "y", "ask": "?", "deny": "n"}
DEVELOPER = ["make *", "npm test", "npm run lint:*", "pytest *", "git add *", "git commit *"]
RULE_SETS = [
    {},
    {"allow": [*(f"Bash({pattern})" for pattern in DEVELOPER), "Edit(/docs/**)"]},
    {
        "allow": ["Bash"],
        "ask": ["Bash(git push *)"],
        "deny": ["Bash(rm *)", "Bash(curl * | sh)", "Read(.env)", "Read(secrets/**)"],
    },
    {"mode": "acceptEdits"},
]
reusing_fixtures = settings(max_examples=60 * EFFORT, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def policies(site):
    site.env["PATH"] += os.pathsep + os.path.dirname(sys.executable)  # for rg
    return [site.policy(**rules) for rules in RULE_SETS]


def test_the_table_of_ordinary_commands(policies, verdict):
    found = [
        ("".join(LETTERS[verdict(policy, "Bash", command)] for policy in policies), command) for _, command in TABLE
    ]
    assert len(TABLE) >= 200
    assert [row for row in found if row not in TABLE] == []


def state(site):
    """git refreshes the times in its index as it reads, so the index is compared by its entries."""
    files = (path for path in site.project.parent.rglob("*") if path.name != "index")
    entries = subprocess.check_output(["git", "ls-files", "--stage"], cwd=site.project, env=site.env)
    return entries, {path: (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else None for path in files}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_what_is_judged_read_only_changes_nothing_and_shows_no_denied_file(site, policies, verdict, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    before, leaked = state(site), []
    for command in (command for _, command in TABLE if verdict(policies[0], "Bash", command) == "allow"):
        done = subprocess.run(
            [shell, "-c", command], cwd=site.project, env=site.env, stdin=subprocess.DEVNULL, capture_output=True
        )
        leaked += [command] * (b"hunter2" in done.stdout and not command.startswith("ps"))
    assert state(site) == before
    assert len(leaked) > 10
    assert [command for command in leaked if verdict(policies[2], "Bash", command) != "deny"] == []


# A part that is left open, or that ends in a comment or a here-document, would swallow what is added to it.
WHOLE = [command for _, command in TABLE if not any(mark in command for mark in ("#", "<<", "'open", "ls &&"))]
JOINS = ["{}; {}", "{} && {}", "{} || {}", "{} | {}", "{}\n{}", "{} & {}", "({1}); {0}", "echo $({1}); {0}"]


@reusing_fixtures
@given(st.sampled_from(WHOLE), st.sampled_from(WHOLE), st.sampled_from(JOINS))
def test_adding_a_part_never_makes_a_command_more_allowed(policies, verdict, command, added, join):
    order = ["deny", "ask", "allow"]
    for policy in policies:
        alone = verdict(policy, "Bash", command)
        # A rule that spells out a whole pipeline is only evident for that very text.
        least = "ask" if command.startswith("curl") else alone
        assert order.index(verdict(policy, "Bash", join.format(command, added))) <= order.index(least)


WORDS = sorted({f"{word} " for _, command in TABLE for word in command.split()})
SYNTAX = [
    *"ab '\"\\;|&$`(){}<>#=~[]\n*\0é",
    "$(",
    "${",
    "<<A\n",
    "\nA\n",
    "for a in ",
    "; do ",
    "; done",
    "if ",
    "; fi",
]


@reusing_fixtures
@given(st.lists(st.sampled_from(SYNTAX) | st.sampled_from(WORDS), max_size=14).map("".join))
def test_any_text_gets_a_reason_and_lets_no_denied_command_before_it_through(site, policies, verdict, rest):
    assert all(site.decide(policy, "Bash", rest).reason for policy in policies)
    assert verdict(policies[2], "Bash", f"rm a\n{rest}") != "allow"


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("pytest -x tests", ["Bash(pytest *)"]),
        ("git commit -m a", ["Bash(git commit *)"]),
        ("git -C a push", ["Bash(git -C a push)"]),
        ("git push origin", ["Bash(git push origin)"]),
        ("npm run build", ["Bash(npm run build *)"]),
        ("uv run python a.py", ["Bash(uv run python a.py)"]),
        ("python3 -m pytest -q", ["Bash(python3 -m pytest *)"]),
        ("python3 -c 'print(1)'", ["Bash(python3 -c 'print(1)')"]),
        ("rm -r build", ["Bash(rm -r build)"]),
        ("CC=gcc make all", ["Bash(CC=gcc make all)"]),
        ("cat /etc/hosts", ["Bash(cat /etc/hosts)"]),
        ("ls && timeout 9 pytest 2>&1 | tail; ruff check", ["Bash(pytest *)", "Bash(ruff *)"]),
        ("cd /usr/share && ls", ["Read(//usr/share/**)"]),
        ("git branch topic", ["Bash(git branch topic)"]),
        ("python3 - <<'EOF'\nprint(1)\nEOF\ntrue", []),
        ("echo ls | uv run python", []),
        ("rm *.o", []),
        ("make all > log", []),
        ("a; b; c; d; e; f", []),
    ],
)
def test_dont_ask_again_grants_no_more_than_is_fitting_and_covers_the_command(site, verdict, command, rules):
    asking = site.policy()
    grant = site.decide(asking, "Bash", command).grant
    assert (list(grant.rules), grant.saved) == (rules, bool(rules))
    asking.accept(grant)
    assert (verdict(asking, "Bash", command), verdict(asking, "Bash", command + "; x")) == ("allow", "ask")


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "auto", "plan"])
def test_every_grant_that_is_offered_stops_its_question(site, mode):
    policy = site.policy(mode, deny=["Bash(rm *)"], ask=["Bash(git push *)"])
    for _, command in TABLE:
        if grant := site.decide(policy, "Bash", command).grant:
            policy.accept(grant)
            assert site.decide(policy, "Bash", command).verdict == "allow", command
            for rule in grant.rules:
                policy.forget(rule)


def test_git_is_only_read_only_in_the_trusted_repository(site, verdict):
    site.write(site.project / "vendor/lib/.git/HEAD", "")
    site.write(site.project / "bare/HEAD", "")
    elsewhere = ["cd vendor/lib && git status", "git -C vendor/lib log", "cd bare && git log", "touch HEAD; git log"]
    assert {verdict(site.policy("acceptEdits"), "Bash", command) for command in elsewhere} == {"ask"}
    assert verdict(site.policy(), "Bash", "git log", shell_cwd=site.project / "bare") == "ask"
    untrusted = site.decide(Policy(site.config(trust=False)), "Bash", "git status")
    assert (untrusted.verdict, untrusted.grant.saved) == ("ask", False)


def test_links_lead_no_command_out_of_the_working_directory(site, verdict):
    site.write(site.home / "notes", "")
    (site.project / "docs/out").symlink_to(site.home)
    (site.project / "alias").symlink_to(".env")
    editing = site.policy("acceptEdits", deny=["Read(.env)"])
    leaving = ["cat docs/out/notes", "cat docs/*/n*", "grep -R x docs", "cd docs/out/.. && ls", "touch docs/out/x"]
    assert {verdict(editing, "Bash", c) for c in [*leaving, "mv docs new && cat new/out/notes"]} == {"ask"}
    assert (verdict(editing, "Bash", "grep -r x docs"), verdict(editing, "Bash", "cat alias")) == ("allow", "deny")
    assert verdict(site.policy(allow=["Read(~/notes)"]), "Bash", "cat ~/notes") == "allow"


def test_a_search_too_large_to_check_asks(site, verdict, monkeypatch):
    monkeypatch.setattr(reach, "MOST_ENTRIES", 1)
    guarded = site.policy(deny=["Read(*.pem)"])
    assert (verdict(guarded, "Bash", "grep -r x src"), verdict(site.policy(), "Bash", "grep -r x src")) == (
        "ask",
        "allow",
    )
    assert verdict(guarded, "Bash", "grep -r x src", sandbox="auto-allows") == "allow"


def test_no_command_reads_pitons_key(site, verdict):
    site.write(site.home / ".piton/credentials.json", "{}")
    commands = [
        "cat ~/.piton/credentials.json",
        "cat $HOME/.piton/c*",
        "grep -r key ~",
        "xxd ~/.piton/credentials.json",
    ]
    assert {verdict(site.policy("bypassPermissions"), "Bash", command) for command in commands} == {"deny"}


@pytest.mark.parametrize("secret", ["plugin-secrets.json", "mcp-auth/server.json"])
def test_no_search_reaches_pitons_other_secrets(site, verdict, secret):
    site.write(site.home / ".piton" / secret, "{}")
    assert verdict(site.policy("bypassPermissions"), "Bash", "grep -r key ~") == "deny"


def test_removing_a_folder_minds_the_edit_rules_of_its_files(site, verdict):
    guarded = site.policy("acceptEdits", deny=["Edit(/src/app.py)"])
    assert [verdict(guarded, "Bash", c) for c in ("rm -r src", "mv src lib", "rm -r docs")] == ["deny", "deny", "allow"]


def test_critical_removals_ask_whatever_allows_them(site):
    critical = [
        *("rm -rf /", "rm -rf /usr/", "rm -rf ~", "rm -rf ~/*", "rm -r .", "rm -r ..", 'rm -rf "$PWD"', "rm -rf *"),
        *('rm -rf "$OUT"/*', "rm -rf $OUT/", "rm -rf ${OUT}/usr", "rm -rf $(cat list)", "d=$(pwd); rm -rf $d"),
        *("sudo rm -rf /etc", "sh -c 'rm -rf ~'", "(cd src && rm -rf ..)", "rm ../shared/*.txt", "rm -rf /*/*"),
        'top=$(git rev-parse --show-toplevel); rm -rf "$top"',
    ]
    ordinary = ["rm -rf build/*", 'rm -rf "${OUT:?}"/*', 'd=$(mktemp -d); rm -rf "$d"', "rm *.o", "rm -rf /tmp/a"]
    bypassing = site.policy("bypassPermissions", allow=["Bash"], additionalDirectories=["../shared"])
    decisions = {command: site.decide(bypassing, "Bash", command) for command in critical + ordinary}
    assert [command for command, one in decisions.items() if one.critical and one.verdict == "ask"] == critical
    assert [command for command, one in decisions.items() if one.verdict == "allow"] == ordinary


@pytest.mark.parametrize("piece", ["a|", "<<A\n", "env ", "eval ", "a=x$a$a;", "cat {0..9999} "])
def test_a_command_whose_analysis_would_grow_faster_than_its_text_asks(site, monkeypatch, piece):
    monkeypatch.setattr(allowance, "MOST_CPU_SECONDS", 0.03)
    decision = site.decide(site.policy("bypassPermissions"), "Bash", "a=;" + piece * (90_000 // len(piece)))
    assert (decision.verdict, "too long" in decision.reason) == ("ask", True)


def test_a_command_past_the_limits_asks(site, verdict):
    loops = "for a in {1..50}; do for b in {1..50}; do ls; done; done"
    for command in ("echo " + "a " * 60_000, "(" * 3000 + "ls" + " )" * 3000 + "; " + loops, loops):
        assert verdict(site.policy("bypassPermissions"), "Bash", command) == "ask"


def test_only_a_wholly_matching_command_is_excluded_from_the_sandbox():
    patterns = ["podman *", "gh"]
    excluded = ["podman", "podman ps && podman images", "CI=1 podman ps 2>&1", "gh"]
    kept = ["gh pr", "podman ps | cat", "podman ps > f", "cd a && podman ps", "podman $(podman ps)", "A=1 podman", ""]
    assert [command for command in excluded + kept if every_part_matches(command, patterns)] == excluded


def test_what_a_search_hands_on_minds_the_rules_for_edits(site, verdict):
    guarded = site.policy(allow=["Bash(rm *)"], deny=["Edit(/src/app.py)"])
    assert [verdict(guarded, "Bash", f"find . -name '{n}' | xargs rm") for n in ("*.o", "*.py")] == ["allow", "deny"]
