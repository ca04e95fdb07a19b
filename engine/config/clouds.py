"""The clouds that resell the models, and the variables that choose and unlock each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..environment import is_on


class Cloud(NamedTuple):
    id: str
    name: str
    key_variables: tuple[str, ...]
    own_credentials: str
    """What is used when none of those is set."""
    refresh_setting: str = ""
    """Names the command that renews those."""

    @property
    def switch(self) -> str:
        return f"CLAUDE_CODE_USE_{self.id.upper()}"

    @property
    def address_variable(self) -> str:
        return f"ANTHROPIC_{self.id.upper()}_BASE_URL"

    def skips_auth(self, env: Mapping[str, str]) -> bool:
        """Whether a gateway signs in to the cloud, so that Piton must not."""
        return is_on(env, f"CLAUDE_CODE_SKIP_{self.id.upper()}_AUTH")


BEDROCK = Cloud("bedrock", "Amazon Bedrock", ("AWS_BEARER_TOKEN_BEDROCK",), "your AWS credentials", "awsAuthRefresh")
VERTEX = Cloud("vertex", "Google Vertex AI", (), "your Google Cloud credentials", "gcpAuthRefresh")
FOUNDRY = Cloud(
    "foundry",
    "Microsoft Foundry",
    ("ANTHROPIC_FOUNDRY_AUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY"),
    "your Azure credentials",
)
CLOUDS = (BEDROCK, VERTEX, FOUNDRY)
UNSUPPORTED_SWITCHES = ("CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_MANTLE")


def cloud_in(env: Mapping[str, str]) -> Cloud | None:
    return next((cloud for cloud in CLOUDS if is_on(env, cloud.switch)), None)
