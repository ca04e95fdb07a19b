"""What the SDK's HTTP exporters lack: headers that change, and JSON."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import requests
from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from ..data import Json

MESSAGES = {"METRICS": ExportMetricsServiceRequest, "LOGS": ExportLogsServiceRequest}


def http_options(signal: str, protocol: str, headers: Callable[[], Mapping[str, str]]) -> Json:
    as_json = protocol == "http/json"

    def prepare(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers.update(headers())
        if as_json and isinstance(request.body, bytes):
            message = MESSAGES[signal].FromString(request.body)
            request.body = MessageToJson(message, indent=None, use_integers_for_enums=True).encode()
            request.headers["Content-Type"] = "application/json"
        return request

    session = requests.Session()
    session.auth = prepare
    return {"session": session, "compression": Compression.NoCompression if as_json else None}
