"""The SDK's providers, set up from the session's variables. They are never made the global ones."""

from __future__ import annotations

import os
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor, ConsoleLogRecordExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource

from .. import VERSION
from ..config.telemetry_settings import exporters_for
from ..data import Json
from ..environment import number
from ..files import private_opener
from .over_http import http_options

SCOPE = "com.anthropic.claude_code"
UNITS = {"cost.usage": "USD", "token.usage": "tokens", "active_time.total": "s"}
PROTOCOLS = ("http/protobuf", "http/json", "grpc")
OTLP_CLASSES = {"METRICS": ("metric_exporter", "OTLPMetricExporter"), "LOGS": ("log_exporter", "OTLPLogExporter")}
DEFAULTS = {"OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE": "delta"}
LOGS_INTERVAL_MS = 5000
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


class Exporters:
    def __init__(self, env: Mapping[str, str], console_file: Path, headers: Callable[[], Mapping[str, str]]) -> None:
        """This only imports, which is slow."""
        self._env, self._console_file, self._headers = env, console_file, headers
        self.problems: list[str] = []
        self._makers = {signal: list(self._makers_for(signal)) for signal in OTLP_CLASSES}
        self._consoles: list[TextIO] = []

    def open(self) -> None:
        """On the event loop, where nothing can see the variables that the SDK is lent."""
        interval = number(self._env, "OTEL_LOGS_EXPORT_INTERVAL", LOGS_INTERVAL_MS)
        with _lent(DEFAULTS | {name: value for name, value in self._env.items() if name.startswith("OTEL_")}):
            own = OTELResourceDetector().detect()
            self.resource_labels = {name: value for name, value in own.attributes.items() if name != "service.name"}
            resource = _machine().merge(own)
            readers = [PeriodicExportingMetricReader(make()) for make in self._makers["METRICS"]]
            meters = MeterProvider(readers, resource, shutdown_on_exit=False)
            loggers = LoggerProvider(resource, shutdown_on_exit=False)
            for make in self._makers["LOGS"]:
                loggers.add_log_record_processor(BatchLogRecordProcessor(make(), schedule_delay_millis=interval))
        self._meter, self._logger = meters.get_meter(SCOPE, VERSION), loggers.get_logger(f"{SCOPE}.events", VERSION)
        self.shutdowns: tuple[Callable[[], None], ...] = (meters.shutdown, loggers.shutdown)
        """Each sends what is left, and blocks while it does."""

    def count(self, name: str, amount: float, attributes: Json) -> None:
        self._meter.create_counter(f"claude_code.{name}", UNITS.get(name, "")).add(amount, attributes)

    def log(self, name: str, nanoseconds: int, attributes: Json) -> None:
        self._logger.emit(timestamp=nanoseconds, body=f"claude_code.{name}", attributes=attributes)

    def close_files(self) -> None:
        for file in self._consoles:
            file.close()

    def _makers_for(self, signal: str) -> Iterator[Callable[[], Any]]:
        env = self._env
        named = env.get(f"OTEL_EXPORTER_OTLP_{signal}_PROTOCOL") or env.get("OTEL_EXPORTER_OTLP_PROTOCOL")
        protocol = (named or PROTOCOLS[0]).strip().lower()
        for name in sorted(exporters_for(signal, env)):  # the console first, as a dead collector holds up the rest
            if name == "console":
                yield lambda: self._console(signal)
            elif name != "otlp":
                self.problems.append(f"OTEL_{signal}_EXPORTER names {name}, and Piton has only otlp and console.")
            elif protocol not in PROTOCOLS:
                self.problems.append(f"The OTLP protocol {protocol} is not one of {', '.join(PROTOCOLS)}.")
            elif protocol == "grpc" and not find_spec("opentelemetry.exporter.otlp.proto.grpc"):
                self.problems.append("OTLP over gRPC needs an extra. Install piton-code[grpc], or use http/protobuf.")
            else:
                yield self._otlp(signal, protocol)

    def _otlp(self, signal: str, protocol: str) -> Callable[[], Any]:
        module, name = OTLP_CLASSES[signal]
        if protocol == "grpc":
            os.putenv("GRPC_VERBOSITY", "NONE")  # its C library would print over the screen
        kind = getattr(import_module(f"opentelemetry.exporter.otlp.proto.{protocol[:4]}.{module}"), name)
        return kind if protocol == "grpc" else lambda: kind(**http_options(signal, protocol, self._headers))

    def _console(self, signal: str) -> Any:
        """Standard output belongs to the screen or to a script, so this goes to a file."""
        self._consoles.append(open(self._console_file, "a", encoding="utf-8", opener=private_opener))  # noqa: SIM115
        kind = ConsoleMetricExporter if signal == "METRICS" else ConsoleLogRecordExporter
        return kind(self._consoles[-1], lambda data: f"{data.to_json(indent=None)}\n")


def _machine() -> Resource:
    system = {"os.type": platform.system().lower(), "os.version": platform.release()}
    system["host.arch"] = ARCHITECTURES.get(platform.machine(), platform.machine())
    return Resource({"service.name": "claude-code", "service.version": VERSION, "app.name": "piton", **system})


@contextmanager
def _lent(variables: Mapping[str, str]) -> Iterator[None]:
    """The SDK reads only the process's environment, where one folder's settings must not stay behind."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
