import json
import stat

import pytest

from piton.engine.config.credentials import save_key, save_server, server_address
from piton.engine.config.offers import folder_offers
from piton.engine.config.trust import save_trust
from piton.engine.data import PitonError

RULES = {"permissions": {"allow": ["Bash"], "ask": ["Edit"], "deny": ["Read(.env)"], "defaultMode": "acceptEdits"}}


def rules(config, kind):
    return [rule for rule, _ in config.settings.pooled(f"permissions.{kind}")]


def test_each_layer_outranks_the_one_before_and_rules_are_pooled(configure, space):
    layers = [
        space.home / ".claude/settings.json",
        space.home / ".piton/settings.json",
        space.project / ".claude/settings.json",
        space.project / ".claude/settings.local.json",
    ]
    for index, path in enumerate(layers):
        space.write(path, json.dumps({"model": f"m{index}", "permissions": {"deny": [f"T{index}"]}}))
        assert configure().settings.get("model") == f"m{index}"
    config = configure(settings='{"model": "flag"}', disallowed_tools=("T4",))
    assert (config.settings.get("model"), rules(config, "deny")) == ("flag", ["T0", "T1", "T2", "T3", "T4"])


@pytest.mark.parametrize(
    "saved",
    [
        b'\xef\xbb\xbf{"permissions": {"deny": ["Bash(rm *)"]}}',
        b'\r\n{\r\n"permissions": {"deny": ["Bash(rm *)",],},\r\n}\r\n',
        b'{ // mine\n"permissions": {/* keep */ "deny": ["Bash(rm *)"]}}',
        b'{"Permissions": {"Deny": "Bash(rm *)"}, "unknown": 1}',
    ],
)
def test_settings_load_as_people_save_them(configure, space, saved):
    space.write(space.home / ".claude/settings.json", saved)
    config = configure()
    assert (rules(config, "deny"), config.settings.problems, config.settings.broken) == (["Bash(rm *)"], [], [])


def test_a_bad_entry_costs_only_itself_and_is_named_with_its_file(configure, space):
    saved = {"model": 5, "effortLevel": "huge", "env": {"A": [], "B": 1}, "permissions": {"deny": [7, "Edit"]}}
    space.write(space.project / ".claude/settings.json", json.dumps(saved))
    config = configure()
    assert (rules(config, "deny"), config.env["B"], config.settings.get("model")) == (["Edit"], "1", "default")
    assert [problem.split(":")[0] for problem in config.settings.problems] == [".claude/settings.json"] * 4


@pytest.mark.parametrize(
    ("saved", "cause"), [(b'{\n"a": oops}', "line 2"), (b"[]", "JSON object"), ("{}".encode("utf-16"), "UTF-8")]
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(configure, space, saved, cause):
    space.write(space.project / ".claude/settings.json", saved)
    (broken,) = configure().settings.broken
    assert ".claude/settings.json" in broken
    assert cause in broken


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_an_untrusted_folder_supplies_only_deny_and_ask_rules(configure, space, api, name):
    (space.home / ".claude.json").write_text('{"projects": []}')
    space.write(space.project / ".claude" / name, json.dumps(RULES | {"env": {"ANTHROPIC_BASE_URL": "http://x"}}))
    config = configure()
    assert [rules(config, kind) for kind in ("allow", "ask", "deny")] == [[], ["Edit"], ["Read(.env)"]]
    assert (config.settings.get("permissions.defaultMode"), config.endpoint.base_url) == ("default", api.url)
    assert rules(configure(trust=True), "allow") == rules(configure(env={"PITON_TRUST": "1"}), "allow") == ["Bash"]


def test_trust_covers_subfolders_and_worktrees_but_no_other_repository(configure, space):
    space.git("worktree", "add", "-q", "../tree")
    space.git("init", "-q", "nested")
    (space.project / "sub").mkdir()
    borrowed = space.home / "borrowed"
    space.write(borrowed / ".git", (space.project.parent / "tree/.git").read_text())
    folders = [space.project / "sub", space.project.parent / "tree", space.project / "nested", borrowed]
    assert [configure(cwd=folder).trusted for folder in folders] == [True, True, False, False]


def test_trust_is_saved_in_pitons_own_state_and_never_for_the_home_folder(configure, space):
    claude_state = (space.home / ".claude.json").read_bytes()
    (space.home / "code").mkdir()
    for folder in (space.home, space.home / "code"):
        config = configure(cwd=folder)
        save_trust(config.paths, config.project)
    assert [configure(cwd=folder).trusted for folder in (space.home, space.home / "code")] == [False, True]
    assert (space.home / ".claude.json").read_bytes() == claude_state


def test_a_damaged_trust_file_is_named_when_trust_is_saved(configure, space):
    space.write(space.home / ".piton/trust.json", '{"projects": []}')
    config = configure()
    with pytest.raises(PitonError, match=r"trust\.json is damaged"):
        save_trust(config.paths, config.project)


def test_a_stored_key_is_private_and_yields_to_the_environment(configure):
    config = configure(env={"ANTHROPIC_API_KEY": None})
    assert config.endpoint is None
    with pytest.raises(PitonError, match="The key is empty"):
        save_key(config.paths, "")
    with pytest.raises(PitonError, match="must be one word"):
        save_key(config.paths, "sk cut")
    save_key(config.paths, "sk-stored")
    assert stat.S_IMODE(config.paths.credentials.stat().st_mode) == 0o600
    stored = configure(env={"ANTHROPIC_API_KEY": None})
    assert stored.endpoint.key == "sk-stored"
    assert "sk-stored" not in f"{stored} {stored.env}"
    assert configure().endpoint.key_source == "ANTHROPIC_API_KEY"


def test_a_real_key_is_never_sent_to_a_stored_local_server(configure):
    save_server(configure().paths, server_address("localhost:8080/v1/"), "qwen")
    local = configure(env={"ANTHROPIC_API_KEY": None, "ANTHROPIC_BASE_URL": None}).endpoint
    assert (local.base_url, local.model) == ("http://localhost:8080", "qwen")
    assert configure(env={"ANTHROPIC_BASE_URL": None}).endpoint.base_url is None


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ANTHROPIC_API_KEY", "a\r\nX: 1"),
        ("ANTHROPIC_API_KEY", "“sk”"),
        ("ANTHROPIC_BASE_URL", "localhost:80"),
        ("ANTHROPIC_BASE_URL", "http://a:b"),
    ],
)
def test_a_bad_key_or_address_is_named(configure, variable, value):
    with pytest.raises(PitonError, match=variable):
        configure(env={variable: value})


@pytest.mark.parametrize(("uses_bedrock", "is_passed"), [("1", False), ("0", True)])
def test_commands_lose_the_aws_keys_only_while_those_pay_for_the_model(configure, uses_bedrock, is_passed):
    config = configure(env={"CLAUDE_CODE_USE_BEDROCK": uses_bedrock, "AWS_SECRET_ACCESS_KEY": "dummy"})
    assert ("AWS_SECRET_ACCESS_KEY" in config.env) == is_passed


def test_the_trust_question_lists_what_the_folders_above_would_run(configure, space):
    space.write(space.project / ".mcp.json", '{"db": {"url": "http://db", "headersHelper": "get-key"}}')
    space.write(space.project / ".claude/skills/go/SKILL.md", "---\nallowed-tools: Bash\n---\nSee !`make it`.")
    space.write(space.project / "sub/.claude/settings.json", '{"enableAllProjectMcpServers": true}')
    config = configure(cwd=space.project / "sub")
    assert dict(folder_offers(config.paths, config.project)) == {
        "enableAllProjectMcpServers": "true",
        "MCP server db": "http://db (headers from get-key)",
        "../.claude/skills/go/SKILL.md": "allowed-tools Bash; runs make it",
    }
