import asyncio
import json
import os
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
import pytest
from google.protobuf.json_format import Parse
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2, logs_service_pb2_grpc
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2

from piton.engine.events import Answer, Notice, TurnEnded
from piton.engine.witness import Witness
from tests.drivers import NO, PATIENCE_SECONDS, YES
from tests.rig.scripted_api import text, tool

MESSAGES = {
    "/v1/logs": logs_service_pb2.ExportLogsServiceRequest,
    "/v1/metrics": metrics_service_pb2.ExportMetricsServiceRequest,
}


def plain(attributes):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in attributes}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, kind = self.rfile.read(int(self.headers["Content-Length"])), MESSAGES[self.path]
        is_json = self.headers["Content-Type"] == "application/json"
        self.server.received.append(Parse(body, kind()) if is_json else kind.FromString(body))
        self.server.headers.append(self.headers)
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.received, self.headers = [], []

    def Export(self, request, context):
        self.received.append(request)
        return logs_service_pb2.ExportLogsServiceResponse()

    def env(self, port=None, **more):
        on = {"CLAUDE_CODE_ENABLE_TELEMETRY": "1", "OTEL_METRICS_EXPORTER": "otlp", "OTEL_LOGS_EXPORTER": "otlp"}
        return on | {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port or self.server_port}"} | more

    def resources(self, field):
        return [resource for message in self.received for resource in getattr(message, field, ())]

    def events(self, name):
        records = (r for it in self.resources("resource_logs") for scope in it.scope_logs for r in scope.log_records)
        return [plain(record.attributes) for record in records if record.body.string_value == f"claude_code.{name}"]

    def total(self, name, **labels):
        metrics = (m for it in self.resources("resource_metrics") for scope in it.scope_metrics for m in scope.metrics)
        points = (
            point for metric in metrics if metric.name == f"claude_code.{name}" for point in metric.sum.data_points
        )
        return sum(
            point.as_int or point.as_double for point in points if labels.items() <= plain(point.attributes).items()
        )


@pytest.fixture
def collector():
    with Collector() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_a_session_and_its_subagent_are_counted_and_nothing_that_was_said_is_sent(start, api, space, collector):
    variables = collector.env(OTEL_RESOURCE_ATTRIBUTES="team=a%20b,user.id=forged", OTEL_EXPORTER_OTLP_HEADERS="k=v")
    space.write(space.home / ".claude/settings.json", json.dumps({"env": variables}))
    commit = "git add -A && git -c user.name=T -c user.email=t@example.com commit -qm secret"
    api.scripts["sub"] = [[tool("Write", file_path="secret.py", content="secret\nsecret\n")], [text("secret")]]
    api.scripts["a"] = [
        [tool("Agent", description="Write", prompt="case-sub", run_in_background=False)],
        [tool("Bash", command=commit), tool("Bash", command="rm secret.py"), tool("Read", file_path="secret.txt")],
        [tool("Write", file_path="secret.ts", content="secret")],
    ]
    driver = start(disallowed_tools=("Bash(rm *)",))
    await driver.turn("case-a secret", YES, Answer(True, lasting=True), NO)
    driver.session.set_mode("plan")
    await driver.session.close()

    ledger = driver.session.ledger
    assert collector.total("session.count", start_type="fresh", team="a b") == 1
    assert collector.total("cost.usage") == pytest.approx(ledger.cost)
    assert collector.total("token.usage") == sum(sum(usage) for usage, _ in ledger.by_model.values())
    assert collector.total("token.usage", type="output", query_source="subagent") == 200
    assert collector.total("lines_of_code.count", type="added") == 2
    assert collector.total("commit.count") == 1
    assert collector.total("active_time.total", type="cli") > 0
    assert collector.total("code_edit_tool.decision", decision="accept", language="Python") == 1
    assert collector.total("code_edit_tool.decision", decision="reject", language="TypeScript") == 1
    assert [(it["tool_name"], it["decision"], it["source"]) for it in collector.events("tool_decision")] == [
        ("Write", "accept", "user_temporary"),
        ("Agent", "accept", "config"),
        ("Bash", "accept", "user_permanent"),
        ("Bash", "reject", "config"),
        ("Read", "accept", "config"),
        ("Write", "reject", "user_reject"),
    ]
    assert [it["success"] for it in collector.events("tool_result")] == ["true", "true", "true", "false"]
    (prompt,), requests = collector.events("user_prompt"), collector.events("api_request")
    assert (prompt["prompt_length"], prompt["session.id"]) == (13, driver.session.log.session_id)
    assert prompt["user.id"] == (space.home / ".piton/telemetry-id").read_text()
    assert [it["prompt.id"] for it in requests] == [prompt["prompt.id"]] * 5
    assert collector.events("permission_mode_changed")[0]["to_mode"] == "plan"
    resource = collector.resources("resource_metrics")[0]
    assert plain(resource.resource.attributes)["service.name"] == "claude-code"
    assert resource.scope_metrics[0].metrics[0].sum.aggregation_temporality == 1  # delta
    assert {headers["k"] for headers in collector.headers} == {"v"}
    assert "secret" not in str(collector.received)
    assert not [name for name in os.environ if name.startswith("OTEL_")]


async def test_details_are_sent_when_asked_for_as_json_with_the_helpers_headers(start, api, collector):
    asked = {"OTEL_LOG_USER_PROMPTS": "1", "OTEL_LOG_TOOL_DETAILS": "1", "OTEL_METRICS_INCLUDE_SESSION_ID": "false"}
    env = collector.env(OTEL_EXPORTER_OTLP_PROTOCOL="http/json", **asked) | {"CLAUDE_CODE_MAX_RETRIES": "1"}
    driver = start(env=env, settings=json.dumps({"otelHeadersHelper": """echo '{"Authorization": "Bearer t"}'"""}))
    api.scripts["a"] = [[text("Looking."), tool("Bash", command="ls -a")], {"status": 500}, {"status": 500}]
    await driver.turn("case-a \udcff")
    driver.session.compact()
    await driver.until(TurnEnded)
    await driver.session.close()
    (prompt,), (error,) = collector.events("user_prompt"), collector.events("api_error")
    assert (prompt["prompt"], "session.id" in prompt) == ("case-a \ufffd", False)
    assert collector.events("assistant_response")[0]["response"] == "Looking."
    parameters = json.loads(collector.events("tool_result")[0]["tool_parameters"])
    assert parameters == {"full_command": "ls -a", "bash_command": "ls"}
    assert (error["status_code"], error["attempt"]) == (500, 2)
    assert collector.events("compaction")[0]["trigger"] == "manual"
    assert collector.total("token.usage", query_source="auxiliary") > 0
    sent = {(headers["Authorization"], headers["Content-Type"]) for headers in collector.headers}
    assert sent == {("Bearer t", "application/json")}


async def test_grpc_works_beside_what_is_wrong_and_that_is_named(start, collector):
    server = grpc.server(ThreadPoolExecutor(1))
    logs_service_pb2_grpc.add_LogsServiceServicer_to_server(collector, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    env = collector.env(port, OTEL_EXPORTER_OTLP_PROTOCOL="grpc", OTEL_METRICS_EXPORTER="prometheus")
    driver = start(env=env, settings=json.dumps({"otelHeadersHelper": "echo token >&2; exit 3"}))
    driver.session.set_mode("plan")
    said = sorted([(await driver.until(Notice)).text, (await driver.until(Notice)).text])
    await driver.session.close()
    server.stop(None)
    assert len(collector.events("permission_mode_changed")) == 1
    assert "names prometheus" in said[0]
    assert said[1] == "Telemetry: otelHeadersHelper ended with status 3. Run it in a shell to see why."


async def test_a_collector_that_never_answers_holds_up_neither_a_turn_nor_the_end(start, collector):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        waits = {"OTEL_EXPORTER_OTLP_TIMEOUT": "600000", "OTEL_LOGS_EXPORT_INTERVAL": "1"}
        driver = start(env=collector.env(silent.getsockname()[1], CLAUDE_CODE_OTEL_SHUTDOWN_TIMEOUT_MS="50", **waits))
        await driver.turn("one")
        assert (await asyncio.to_thread(select.select, [silent], [], [], PATIENCE_SECONDS))[0]
        assert (await driver.turn("two")).reason == "completed"
        await asyncio.wait_for(driver.session.close(), PATIENCE_SECONDS)
        silent.detach()  # it stays open, or the exporters would try again at a port that another test may get


async def test_it_is_off_without_the_switch_or_an_exporter_and_for_a_folder_without_trust(start, space, collector):
    folder = space.home / "elsewhere"
    space.write(folder / ".claude/settings.json", json.dumps({"env": collector.env()}))
    none = collector.env(OTEL_METRICS_EXPORTER="none", OTEL_LOGS_EXPORTER="")
    ways = [{"env": none}, {"env": collector.env(CLAUDE_CODE_ENABLE_TELEMETRY="0")}, {"cwd": folder}]
    assert [type(start(**way).session.agent.witness) for way in ways] == [Witness] * 3
    assert type(start(cwd=folder, trust=True).session.agent.witness) is not Witness
