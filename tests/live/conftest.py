import socket
import subprocess
import time

import httpx2
import pytest

STARTING_SECONDS = 120


def pytest_addoption(parser):
    parser.addoption("--llama-server", required=True)
    parser.addoption("--gguf", required=True)


@pytest.fixture(scope="session")
def llama(pytestconfig, tmp_path_factory):
    """The address of a real llama-server with a window of 8,192 tokens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
    address, log = f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("llama") / "server.log"
    command = [pytestconfig.option.llama_server, "--model", pytestconfig.option.gguf, "--alias", "smollm2"]
    command += f"--port {port} --ctx-size 8192 --parallel 1 --threads 1 --temp 0".split()
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + STARTING_SECONDS
            while not is_ready(address):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield address
        finally:
            server.terminate()


def is_ready(address):
    try:
        return httpx2.get(f"{address}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False
