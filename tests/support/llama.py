"""llama.cpp's server with a small real model. Tests that need it are skipped unless a variable names the file."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

import httpx2
import pytest

from tests.support.org import eventually
from tests.support.servers import free_port


@contextmanager
def llama_server(variable, model):
    if not (os.environ.get(variable) and shutil.which("llama-server")):
        pytest.skip(f"needs llama-server on the PATH, and {variable} naming {model} as a GGUF file")
    url = f"http://127.0.0.1:{(port := free_port())}"

    def ready():
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{url}/health").is_success

    command = f"llama-server --host 127.0.0.1 --port {port} -c 8192 --jinja -m".split()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, os.environ[variable]], **quiet) as server:
        try:
            eventually(ready)
            yield url
        finally:
            server.kill()
