import json
import re
import sys
from pathlib import Path

import pytest
import trustme

from piton.engine.data import PitonError
from piton.engine.model.catalogue import find_model
from piton.engine.model.provider import ModelError
from tests.engine.model.servers import as_json, aws_stream
from tests.rig.workspace import API_KEY

pytestmark = pytest.mark.filterwarnings("ignore:The load_credentials_from_file method")
EXPIRED = as_json({"message": "The security token included in the request is expired"}, 403)
AWS_KEYS = {"AWS_ACCESS_KEY_ID": "AKIDTEST", "AWS_SECRET_ACCESS_KEY": "dummy"}


@pytest.fixture
def on(connect, server):
    def begin(cloud, env, **options):
        chosen = {f"CLAUDE_CODE_USE_{cloud}": "1", f"ANTHROPIC_{cloud}_BASE_URL": server.url, "AWS_REGION": "eu-west-1"}
        return connect(chosen | env, **options)

    return begin


@pytest.mark.parametrize(
    ("env", "authorization"),
    [
        (AWS_KEYS, "AWS4-HMAC-SHA256 Credential=AKIDTEST"),
        ({"AWS_BEARER_TOKEN_BEDROCK": "dummy"}, "Bearer dummy"),
        ({"CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "ANTHROPIC_AUTH_TOKEN": "gate"}, "Bearer gate"),
        ({"CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1", "ANTHROPIC_CUSTOM_HEADERS": "Authorization: Own 1"}, "Own 1"),
        ({"CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1"}, ""),
    ],
)
async def test_bedrock(on, server, env, authorization):
    server.replies = [aws_stream("throttlingException"), aws_stream()]
    call = await on("BEDROCK", env, model="sonnet", betas=("new-1",)).ask()
    path, headers, body = server.asked[1]
    assert call.reply.content() == [{"type": "text", "text": "Hello"}]
    assert path == "/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream"
    assert (headers.get("authorization", "").partition("/")[0], body["anthropic_beta"]) == (authorization, ["new-1"])
    assert API_KEY not in str(headers)


async def test_bedrocks_own_error_for_an_unknown_model_is_understood(on, server):
    server.replies = [as_json({"message": "The provided model identifier is invalid."}, 400)]
    with pytest.raises(ModelError, match=r"\(400\): The provided model.*choose another"):
        await on("BEDROCK", AWS_KEYS).ask()


def signers(server):
    return [re.search(r"Credential=(\w+)", headers["authorization"])[1] for _, headers, _ in server.asked]


async def test_an_expired_aws_sign_in_is_renewed_once_and_its_code_is_shown(on, server):
    (file := Path.home() / ".aws/credentials").parent.mkdir()
    file.write_text("[default]\naws_access_key_id=OLD\naws_secret_access_key=dummy\n")
    asker = on("BEDROCK", {}, settings={"awsAuthRefresh": f"echo Type ABCD >&2; sed -i.bak s/OLD/NEW/ {file}"})
    server.replies = [EXPIRED, aws_stream(), as_json({"message": "No access to the model"}, 403), EXPIRED, EXPIRED]
    await asker.ask()
    for complaint in ("No access", "expired"):
        with pytest.raises(ModelError, match=complaint):
            await asker.ask()
    assert signers(server) == ["OLD", *["NEW"] * 4]
    assert asker.notices.count("Type ABCD") == 2


async def test_exported_aws_keys_last_until_they_expire_or_are_refused(on, server, tmp_path):
    def export(name, **more):
        keys = {"AccessKeyId": name, "SecretAccessKey": "dummy", "SessionToken": "token", **more}
        (tmp_path / "keys").write_text(json.dumps(keys if more else {"Credentials": keys}))

    asker = on("BEDROCK", {}, settings={"awsCredentialExport": f"cat {tmp_path}/keys"})
    server.replies = [aws_stream(), aws_stream(), EXPIRED, aws_stream(), EXPIRED]
    for name, more in (("A", {"Expiration": "2020-01-01T00:00:00Z"}), ("B", {}), ("C", {})):
        export(name, **more)
        await asker.ask()
    assert signers(server) == ["A", "B", "B", "C"]
    assert (server.asked[0][1]["x-amz-security-token"], asker.notices) == ("token", "")
    (tmp_path / "keys").write_text("[]")
    with pytest.raises(ModelError, match="awsCredentialExport printed no keys"):
        await asker.ask()


async def test_a_sign_in_command_that_fails_is_named(on):
    with pytest.raises(ModelError, match="gcpAuthRefresh ended with status 3"):
        await on("VERTEX", {"GOOGLE_APPLICATION_CREDENTIALS": "gone.json"}, settings={"gcpAuthRefresh": "exit 3"}).ask()


async def test_vertex_signs_in_with_a_service_account_and_picks_the_models_region(on, server, tmp_path):
    key = trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.bytes().decode()
    account = {"type": "service_account", "client_email": "a@example.com", "project_id": "own", "private_key": key}
    (file := tmp_path / "account.json").write_text(json.dumps(account | {"token_uri": f"{server.url}/token"}))
    server.pages["/token"] = {"access_token": "minted", "expires_in": 3600}
    env = {"GOOGLE_APPLICATION_CREDENTIALS": f"{file}.new", "VERTEX_REGION_CLAUDE_HAIKU_4_5": "us-east5"}
    await on("VERTEX", env, model="claude-haiku-4-5", settings={"gcpAuthRefresh": f"cp {file} {file}.new"}).ask()
    path, headers, _ = server.asked[0]
    assert path.endswith(
        "/own/locations/us-east5/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict"
    )
    assert headers["authorization"] == "Bearer minted"


@pytest.mark.parametrize(
    ("variable", "header", "value"),
    [
        ("ANTHROPIC_FOUNDRY_API_KEY", "api-key", "dummy"),
        ("ANTHROPIC_FOUNDRY_AUTH_TOKEN", "authorization", "Bearer dummy"),
    ],
)
async def test_foundry(on, server, variable, header, value):
    asker = on("FOUNDRY", {variable: "dummy"}, settings={"modelOverrides": {"claude-opus-5-6": "prod"}})
    await asker.ask()
    path, headers, body = server.asked[0]
    assert (path, headers[header], body["model"], body["thinking"]["type"]) == (
        "/v1/messages",
        value,
        "prod",
        "adaptive",
    )
    assert variable not in asker.config.env
    assert API_KEY not in str(headers)


@pytest.mark.parametrize(
    ("cloud", "library"), [("BEDROCK", "boto3"), ("VERTEX", "google.auth"), ("FOUNDRY", "azure.identity")]
)
async def test_a_missing_extra_is_named(on, monkeypatch, cloud, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ModelError, match=rf"pip install '.\[{cloud.lower()}\]'"):
        await on(cloud, AWS_KEYS).ask()


async def test_missing_cloud_credentials_are_said_at_once(on):
    with pytest.raises(ModelError, match=r"gone\.json.*Google Cloud credentials"):
        await on("VERTEX", {"GOOGLE_APPLICATION_CREDENTIALS": "gone.json"}).ask()


def test_a_provider_that_piton_lacks_does_not_become_the_api(configure):
    with pytest.raises(PitonError, match="CLAUDE_CODE_USE_ANTHROPIC_AWS"):
        configure(env={"CLAUDE_CODE_USE_ANTHROPIC_AWS": "1"})


@pytest.mark.parametrize(
    ("name", "shown", "input_price"),
    [("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "Sonnet 4.5", 3), ("opus", "arn:aws:bedrock:x", 4)],
)
def test_a_clouds_price_is_estimated_from_the_version_or_family(name, shown, input_price):
    model = find_model(name, {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_DEFAULT_OPUS_MODEL": "arn:aws:bedrock:x"})
    assert (model.name, model.prices[0][1]["input"], model.price_estimated) == (shown, input_price, True)
