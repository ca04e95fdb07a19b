import json
import shutil
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import psutil
import pytest

from piton.app.controllers import footer
from tests.drivers import using
from tests.rig.scripted_api import text, tool


def status_line(command, **options):
    line = {"type": "command", "command": command, **options}
    return json.dumps({"statusLine": line, "editorMode": "vim", "outputStyle": "Concise"})


async def test_the_command_gets_the_sessions_facts_and_may_print_colours_links_and_rows(configure, space, api):
    api.scripts["a"] = [[tool("Write", file_path="new.txt", content="a\nb\n")], [text("Done.")]]
    space.git("remote", "add", "origin", "git@example.com:team/shop.git")
    printing = r"printf '\e[38;2;1;2;3mone\e[0m \e]8;;https://example.com/x\alink\e]8;;\a\e[2J\n%s wide\n' $COLUMNS"
    settings = status_line(f"cat > ~/new; mv ~/new ~/facts; {printing}", padding=3, hideVimModeIndicator=True)
    facts = lambda: json.loads((space.home / "facts").read_text())  # noqa: E731
    async with using(configure(settings=settings, mode="acceptEdits", agent="claude")) as user:
        await user.sees("─\n      one link\n      80 wide\n   Opus")
        assert "INSERT" not in user.screen()
        styles = {s.text: s.style for strip in user.app.screen._compositor.render_strips() for s in strip}
        assert (styles["one"].color.name, styles["link"].link) == ("#010203", "https://example.com/x")
        assert facts()["context_window"]["current_usage"] is None
        await user.send("case-a")
        await user.sees("Done.")
        await user.waits_for_the_turn()
        await user.press("escape")
        await user.waits_for(lambda: facts()["vim"] == {"mode": "NORMAL"})
        told, usage = facts(), api.requests[-1].usage
        assert told["cost"]["total_cost_usd"] == user.app.session.ledger.cost
    assert told["model"] == {"id": "claude-opus-5-6", "display_name": "Opus 5.6"}
    assert (told["output_style"], told["agent"]) == ({"name": "Concise"}, {"name": "claude"})
    assert told["workspace"]["repo"] == {"host": "example.com", "owner": "team", "name": "shop"}
    assert (told["cost"]["total_lines_added"], told["effort"], told["fast_mode"]) == (2, {"level": "medium"}, False)
    assert told["context_window"]["current_usage"].items() <= usage.items()
    assert told["prompt_id"] in (space.home / told["transcript_path"]).read_text()


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("echo oops >&2; exit 3", r"ended with status 3 \(oops\)"),
        ("yes", "printed more than"),
        ("sleep 60 & echo $! > ~/pid; wait", "took more than 1 seconds"),
    ],
)
async def test_a_bad_command_is_named_and_blocks_nothing(configure, space, monkeypatch, command, said):
    monkeypatch.setattr(footer, "SCRIPT_SECONDS", 1)
    async with using(configure(settings=status_line(command))) as user:
        await user.type("typed")
        await user.sees(f"(?s)› typed.*statusLine {said}")
        if "pid" in command:
            pid = int((space.home / "pid").read_text())
            await user.waits_for(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie")


async def test_it_runs_again_at_its_interval_and_follows_the_settings_file(configure, space):
    settings = space.home / ".claude/settings.json"
    space.write(settings, status_line("echo x >> ~/runs; echo run $(wc -l < ~/runs)", refreshInterval=1))
    async with using(configure()) as user:
        await user.sees("run [4-9]")
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"disableAllHooks": True}))
        await user.waits_for(lambda: "run " not in user.screen())


@pytest.fixture
def github(space):
    """The real `gh`, sent through a socket of our own."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            request = {"number": 42, "url": "https://github.localhost/team/shop/pull/42", "state": "OPEN"}
            request |= {"headRefName": "main", "reviewDecision": "APPROVED"}
            answer = json.dumps({"data": {"repository": {"pullRequests": {"nodes": [request]}}}})
            self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n{answer}".encode())

    with tempfile.TemporaryDirectory() as folder, socketserver.UnixStreamServer(f"{folder}/s", Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        space.write(space.home / ".config/gh/config.yml", f"http_unix_socket: {folder}/s\n")
        space.git("remote", "add", "origin", "http://github.localhost/team/shop.git")
        yield {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy", "GH_NO_UPDATE_NOTIFIER": "1"}
        server.shutdown()


@pytest.mark.skipif(not shutil.which("gh"), reason="needs gh")
async def test_the_footer_links_the_pull_request(configure, github):
    settings = '{"prUrlTemplate": "https://review.example.com/{repo}/{number}"}'
    async with using(configure(env=github, settings=settings)) as user:
        await user.sees("main PR #42 ✓")
        links = {s.style.link for strip in user.app.screen._compositor.render_strips() for s in strip}
    assert links == {None, "https://review.example.com/shop/42"}
