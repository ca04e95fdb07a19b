"""The SDK's client for each provider. Each is told everything, since the SDK does not see the settings' `env`."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import anthropic
import httpx2
from anthropic._error_classes import make_status_error

from .. import VERSION
from ..background import load_in_background
from ..config.clouds import BEDROCK, FOUNDRY, VERTEX, Cloud
from ..config.credentials import API_ADDRESS, AWS_KEY_VARIABLES, NO_KEY, Endpoint
from ..environment import number
from .catalogue import find_model
from .cloud_sign_in import AwsKeys
from .network import Transport, custom_headers
from .provider import ModelError

if TYPE_CHECKING:  # importing either takes seconds
    from anthropic.lib.bedrock import AsyncAnthropicBedrock
    from anthropic.lib.vertex import AsyncAnthropicVertex

CONNECT_SECONDS = 10
SILENCE_MS = 300_000
KEY_HEADERS = ("Authorization", "X-Api-Key", "Api-Key")
GOOGLE_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
AZURE_SCOPE = "https://ai.azure.com/.default"

Client: TypeAlias = "anthropic.AsyncAnthropic | AsyncAnthropicBedrock | AsyncAnthropicVertex"


class Clients:
    """Making one may read files and load a cloud's library, so it is done in a thread."""

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        self._endpoint, self._env = endpoint, env
        self._headers = httpx2.Headers(custom_headers(env))
        self.http = anthropic.DefaultAsyncHttpxClient(
            transport=Transport(env, endpoint.base_url),
            trust_env=False,
            event_hooks={"request": [self._settle_key], "response": [_before_refusal]},
        )
        self._aws_credentials: Any = None

    def aws_keys(self) -> AwsKeys:
        """Found here, since the SDK would keep those that it first read for as long as the process lives."""
        if not self._aws_credentials:
            keys, profile = (self._env.get(name) or None for name in AWS_KEY_VARIABLES), self._env.get("AWS_PROFILE")
            session = _library("boto3", BEDROCK).Session(*keys, profile_name=profile or None)
            self._aws_credentials = session.get_credentials()
        if not self._aws_credentials:
            raise LookupError("no credentials were found")
        return AwsKeys(*self._aws_credentials.get_frozen_credentials()[:3])

    def forget_credentials(self) -> None:
        self._aws_credentials = None

    def make(self, key: str, model_id: str, aws_keys: AwsKeys | None) -> Client:
        headers = httpx2.Headers({"User-Agent": f"piton/{VERSION}"})
        if tier := self._endpoint.cloud is BEDROCK and self._env.get("ANTHROPIC_BEDROCK_SERVICE_TIER"):
            headers["X-Amzn-Bedrock-Service-Tier"] = tier
        if not self._endpoint.cloud and self._endpoint.key_source != "ANTHROPIC_AUTH_TOKEN":
            headers["X-Api-Key"] = key  # the SDK sends only Authorization, which some gateways ignore
        headers.update(self._headers)
        asked = max(number(self._env, "API_TIMEOUT_MS"), number(self._env, "CLAUDE_STREAM_IDLE_TIMEOUT_MS"))
        silence = (asked or SILENCE_MS) / 1000
        options = {
            "base_url": self._endpoint.base_url,
            "http_client": self.http,
            "default_headers": {name.decode(): value.decode() for name, value in headers.raw},
            "timeout": anthropic.Timeout(silence, connect=CONNECT_SECONDS),
            "max_retries": 0,  # waits are shown to the user and can be cancelled, so they are ours
            "open_telemetry": False,
        }
        if self._endpoint.cloud is BEDROCK:
            return self._bedrock(key, aws_keys, options)
        if self._endpoint.cloud is VERTEX:
            return self._vertex(key, model_id, options)
        if self._endpoint.cloud is FOUNDRY:
            return self._foundry(key, options)
        options["base_url"] = options["base_url"] or API_ADDRESS
        return anthropic.AsyncAnthropic(api_key=key, **options)

    async def _settle_key(self, request: httpx2.Request) -> None:
        for name in KEY_HEADERS:
            if request.headers.get(name, "").removeprefix("Bearer ") == NO_KEY:
                del request.headers[name]
                if name in self._headers:
                    request.headers[name] = self._headers[name]

    def _bedrock(self, key: str, aws_keys: AwsKeys | None, options: dict[str, Any]) -> Client:
        from anthropic.lib.bedrock import AsyncAnthropicBedrock

        boto3, env = _library("boto3", BEDROCK), self._env
        profile = env.get("AWS_PROFILE") or None
        region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION")
        options["aws_region"] = region or boto3.Session(profile_name=profile).region_name or "us-east-1"
        if not aws_keys:
            return AsyncAnthropicBedrock(api_key=key, **options)
        access, secret, token = aws_keys
        return AsyncAnthropicBedrock(aws_access_key=access, aws_secret_key=secret, aws_session_token=token, **options)

    def _vertex(self, key: str, model_id: str, options: dict[str, Any]) -> Client:
        from anthropic.lib.vertex import AsyncAnthropicVertex

        env = self._env
        credentials, own_project = (None, None) if key else self._google_credentials()
        variables = ("GCLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
        if not (project := next(filter(None, map(env.get, variables)), own_project)):
            raise ModelError(f"{VERTEX.name} needs a project", "Name it in ANTHROPIC_VERTEX_PROJECT_ID.")
        # The variables come in two orders: VERTEX_REGION_CLAUDE_HAIKU_4_5 and VERTEX_REGION_CLAUDE_5_OPUS.
        family, _, version = find_model(model_id, {}).version.upper().removeprefix("CLAUDE-").partition("-")
        version = version.replace("-", "_")
        regions = (f"VERTEX_REGION_CLAUDE_{family}_{version}", f"VERTEX_REGION_CLAUDE_{version}_{family}")
        region = next(filter(None, map(env.get, (*regions, "CLOUD_ML_REGION"))), "global")
        return AsyncAnthropicVertex(
            region=region, project_id=project, access_token=key or None, credentials=credentials, **options
        )

    def _google_credentials(self) -> tuple[Any, str | None]:
        auth = _library("google.auth", VERTEX)
        if file := self._env.get("GOOGLE_APPLICATION_CREDENTIALS"):
            return auth.load_credentials_from_file(file, scopes=GOOGLE_SCOPES)
        return auth.default(scopes=GOOGLE_SCOPES)

    def _foundry(self, key: str, options: dict[str, Any]) -> Client:
        if not options["base_url"]:
            if not (resource := self._env.get("ANTHROPIC_FOUNDRY_RESOURCE")):
                raise ModelError(f"{FOUNDRY.name} needs a resource", "Name it in ANTHROPIC_FOUNDRY_RESOURCE.")
            options["resource"] = resource
        if not key:
            return anthropic.AsyncAnthropicFoundry(azure_ad_token_provider=_azure_tokens(), **options)
        if self._endpoint.key_source.endswith("AUTH_TOKEN"):
            return anthropic.AsyncAnthropicFoundry(azure_ad_token_provider=lambda: key, **options)
        return anthropic.AsyncAnthropicFoundry(api_key=key, **options)


async def _before_refusal(response: httpx2.Response) -> None:
    """For its first error the SDK loads four hundred modules, and it would do so on the event loop."""
    if response.is_error and response.request.method == "GET":  # only asks what a server offers
        await response.aread()  # which keeps the connection
        raise ModelError("The server does not offer that")
    if response.is_error:
        await load_in_background(lambda: make_status_error("", body={"error": {"details": {}}}, response=response))


def _azure_tokens() -> Any:
    identity = _library("azure.identity", FOUNDRY)
    get_token = identity.get_bearer_token_provider(identity.DefaultAzureCredential(), AZURE_SCOPE)
    return lambda: load_in_background(get_token)


def _library(name: str, cloud: Cloud) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        advice = f"Install Piton with the extra `{cloud.id}`. In its folder: pip install '.[{cloud.id}]'"
        raise ModelError(f"{cloud.name} needs {name}, which is not installed", advice) from None
