import pytest

from piton.engine.data import Access
from piton.engine.permissions.policy import Policy
from piton.engine.permissions.rules import split_rules


@pytest.mark.parametrize(
    ("pattern", "hits", "misses"),
    [
        ("make test", ["make test", " make test\n"], ["make test -j4"]),
        ("make *", ["make", "make all", "make 'a;b' \"c|d\" e\\;"], ["makepkg", "CC=evil make"]),
        ("make:*", ["make", "make all"], ["makepkg"]),
        ("make*", ["make all", "makepkg"], []),
        ("cargo * --locked", ["cargo build -q --locked"], ["cargo --locked"]),
        ("* --dry-run *", ["tool --dry-run x"], ["tool --dry-run"]),
        ("npm run test:*", ["npm run test -u"], ["npm run test:unit"]),
        ("run [a]?", ["run [a]?"], ["run ab"]),
        ("find *", ["find . -name a"], ["find . -delete", "find . '-exec' rm x \\;"]),
    ],
)
def test_command_patterns(policy, verdict, pattern, hits, misses):
    allowing = policy(allow=[f"Bash({pattern})"])
    assert [verdict(allowing, "Bash", command) for command in hits + misses] == ["allow"] * len(hits) + ["ask"] * len(
        misses
    )


@pytest.mark.parametrize(
    "rest",
    [
        "; x",
        " && x",
        " | x",
        " & x",
        "\nx",
        "\rx",
        " > f",
        " < ~/f",
        " $(x)",
        " `x`",
        ' "$(x)"',
        " ${!X}",
        " <(x)",
        " {a,$(x)}",
        " 'a",
        " \\\n\nx",
        " # it's\nx #'",
    ],
)
def test_a_scoped_allow_rule_covers_nothing_that_is_added_to_its_command(policy, verdict, rest):
    assert verdict(policy(allow=["Bash(echo *)"]), "Bash", "echo a" + rest) == "ask"
    assert verdict(policy(allow=["Bash"]), "Bash", "echo a" + rest) == "allow"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -r x", "deny"),
        ("ls && rm x", "deny"),
        ("echo $(rm x)", "deny"),
        ("A=1  'rm'   x", "deny"),
        ("/bin/rm x", "deny"),
        ("timeout 5 rm x", "deny"),
        ("bash -c 'rm x'", "deny"),
        ("a=r; ${a}m x", "deny"),
        ("git push origin", "ask"),
        ("cat .env", "deny"),
        ("cat .en*", "deny"),
        ("touch .git/hooks/pre-commit", "ask"),
        ("tee ~/.piton/settings.json", "ask"),
        ("ls " + "a" * 10_000, "ask"),
        ("git -C . push", "ask"),
        ("cp a $HOME/.bashrc", "ask"),
        ("sort -o.git/x a", "ask"),
        ("git status", "allow"),
    ],
)
def test_deny_and_ask_rules_hold_even_when_bash_is_allowed(policy, verdict, site, command, expected):
    site.write(site.project / ".env", "")
    guarded = policy(allow=["Bash"], deny=["Bash(rm *)", "Read(.env)"], ask=["Bash(git push:*)"])
    assert verdict(guarded, "Bash", command) == expected


@pytest.mark.parametrize(
    ("rule", "tool"),
    [
        ("Bash(rm *", "Bash"),
        ("Bash(rm *), Read(.env)", "Bash"),
        ("Read(.env", "Grep"),
    ],
)
def test_a_restriction_that_cannot_be_evaluated_makes_its_tool_ask(policy, verdict, rule, tool):
    doubtful = policy(allow=["Bash", "Edit"], deny=[rule])
    assert (verdict(doubtful, tool, "x"), verdict(doubtful, "Write", "x")) == ("ask", "allow")


def test_an_empty_pattern_allows_nothing(policy, verdict):
    assert verdict(policy(allow=["Bash()"]), "Bash", "make") == "ask"


@pytest.mark.parametrize("saved", ['{"permissions": ', '{"permissions": {"deny": {"Bash": ["rm"]}}}'])
def test_everything_asks_while_deny_rules_cannot_be_read(policy, verdict, site, saved):
    site.write(site.home / ".claude/settings.json", saved)
    assert {verdict(policy(allow=["Bash", "Edit"]), tool, "x") for tool in ("Bash", "Read", "Edit")} == {"ask"}


@pytest.mark.parametrize(
    ("pattern", "covered", "spared"),
    [
        (".env", [".env", "a/.env", ".ENV", "a/../.env"], [".envy"]),
        ("./.env.*", [".env.local"], [".env"]),
        ("*.pem", ["a/b/k.pem"], ["pem"]),
        ("secrets/**", ["secrets/a", "x/secrets/a/b"], ["secretsa"]),
        ("/build/**", ["build/a"], ["x/build/a"]),
        ("~/.ssh/**", ["~/.ssh/id"], [".ssh/id"]),
        ("//**/key", ["key", "~/key"], ["keys"]),
        ("../home/x", ["~/x"], ["home/x"]),
    ],
)
def test_a_read_deny_stops_reads_and_writes(policy, verdict, pattern, covered, spared):
    denying = policy("acceptEdits", allow=["Read", "Edit"], deny=[f"Read({pattern})"])
    for tool in ("Read", "Grep", "Edit", "Write"):
        assert [verdict(denying, tool, path) for path in covered + spared] == ["deny"] * len(covered) + ["allow"] * len(
            spared
        )


def test_links_get_round_nothing(policy, verdict, site):
    site.write(site.home / "real/key", "")
    for link, target in (
        ("alias", ".env"),
        ("out", site.home),
        ("hooks", ".git/hooks"),
        ("vault", site.home / "real"),
    ):
        (site.project / link).symlink_to(target)
    linked = policy("acceptEdits", allow=["Edit(out/**)"], deny=["Read(.env)", "Read(/vault/**)"])
    assert [verdict(linked, "Read", path) for path in ("alias", "out/x", "~/real/key")] == ["deny", "ask", "deny"]
    assert [verdict(linked, "Write", path) for path in ("out/x", "hooks/pre-commit", "out/../x")] == ["ask"] * 3


@pytest.mark.parametrize(
    "path", [".git/config", "a/.GIT/x", ".claude/settings.json", "~/.piton/trust.json", "~/.bashrc"]
)
def test_protected_paths_always_ask_and_offer_no_lasting_choice(policy, site, path):
    target = str(site.project / path.replace("~", str(site.home)))
    decision = policy("acceptEdits", allow=["Edit", "Write"]).decide("Write", Access("write", target))
    assert (decision.verdict, decision.grant) == ("ask", None)


def test_piton_home_is_protected_wherever_it_is_and_its_key_is_hidden(verdict, site):
    moved = Policy(site.config(mode="acceptEdits", env={"PITON_HOME": str(site.project / "state")}))
    assert (verdict(moved, "Write", "state/x"), verdict(moved, "Read", "state/credentials.json")) == ("ask", "deny")


@pytest.mark.parametrize(("mode", "edit"), [("default", "ask"), ("acceptEdits", "allow")])
def test_what_each_mode_runs_unasked(policy, verdict, mode, edit):
    calls = [("Read", "a"), ("Read", "~/a"), ("Read", "../docs/a"), ("Edit", "a"), ("Edit", "~/a"), ("Bash", "make")]
    moded = policy(mode, additionalDirectories=["../docs"])
    assert [verdict(moded, *call) for call in calls] == ["allow", "ask", "allow", edit, "ask", "ask"]


def test_a_bare_deny_removes_the_tool(policy):
    denying = policy(deny=["Edit", "Gre*", "Bash(rm *)"])
    tools = [("Write", "write"), ("Grep", "read"), ("Read", "read"), ("Bash", "run")]
    assert [denying.offers(*tool) for tool in tools] == [False, False, True, True]


def test_rules_in_a_flag_split_at_commas_and_spaces_outside_parentheses():
    assert split_rules("Read, Bash(git log:*) Bash(echo (a, b)),Edit") == [
        "Read",
        "Bash(git log:*)",
        "Bash(echo (a, b))",
        "Edit",
    ]
