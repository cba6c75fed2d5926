"""nginx on loopback, and commands timed as whole processes."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is not compiled on each start
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("a", "e", "i", "o", "ou") for c in ("n", "ra", "st", "lle")]

_NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr; worker_rlimit_nofile 16384;
events {{ worker_connections 8192; }}
http {{
  access_log off; default_type text/plain; keepalive_requests 1000000;
  types {{ text/html html; text/css css; text/javascript js; image/svg+xml svg; image/png png; }}
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{ listen 127.0.0.1:{port}; root "{root}"; }}
}}
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    said: str


def _peak(process: psutil.Process, kind: str, is_over: threading.Event) -> int:
    most = 0
    while not is_over.wait(0.2):
        with suppress(psutil.Error):
            read = psutil.Process.memory_info if kind == "rss" else psutil.Process.memory_full_info
            most = max(most, sum(getattr(read(each), kind) for each in [process, *process.children(recursive=True)]))
    return most


def measure(command: list[str | Path], cwd: Path = ROOT, memory: str = "rss", **environment: str) -> Cost:
    """Memory is the peak of the command and its children together. "pss" counts what they share once, and needs Linux."""
    began, is_over = time.perf_counter(), threading.Event()
    process = subprocess.Popen(
        command, cwd=cwd, env=ENVIRONMENT | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    with ThreadPoolExecutor(1) as sampler:
        peak = sampler.submit(_peak, psutil.Process(process.pid), memory, is_over)
        said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        is_over.set()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} failed:\n{said[-2000:]}")
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, max(largest, peak.result()) / 1024**2, said)


def crawl(start: str, home: Path, *options: str, memory: str = "rss") -> Cost:
    command = [BIN / "scrapy", "crawl", "site", "-a", f"start={start}", "-s", "DEPTH_LIMIT=0", *options]
    return measure(command, memory=memory, WEBMON_HOME=str(home))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


@contextmanager
def _serving(command: list[str], port: int, **environment: str) -> Iterator[str]:
    server = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=ENVIRONMENT | environment
    )
    try:
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            if server.poll() is not None:
                sys.exit(f"{command[0]} did not start.")
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


@contextmanager
def nginx(root: Path) -> Iterator[str]:
    program = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin") or sys.exit("The benchmarks need nginx.")
    port = _free_port()
    with tempfile.TemporaryDirectory() as folder:
        conf = Path(folder, "nginx.conf")
        conf.write_text(_NGINX.format(folder=folder, port=port, root=root.resolve()))
        with _serving([program, "-e", "stderr", "-c", str(conf)], port) as origin:
            yield origin


@contextmanager
def delayed(origin: str, seconds: float, count: int = 1) -> Iterator[list[str]]:
    """Gives so many origins, each on a port of its own."""
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
    relay = [str(Path(__file__).with_name("relay.py")), ",".join(map(str, ports)), origin.rpartition(":")[2]]
    with _serving([sys.executable, *relay, str(seconds)], ports[-1]):
        yield [f"http://127.0.0.1:{port}" for port in ports]


@contextmanager
def webmon_server(home: Path, *command: str, **environment: str) -> Iterator[str]:
    """`command` ends where the port goes."""
    port = _free_port()
    with _serving([str(BIN / "webmon"), *command, str(port)], port, WEBMON_HOME=str(home), **environment) as origin:
        yield origin


def table(*rows: list[str]) -> None:
    head, *body = rows
    print("\n".join("| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *body]) + "\n", flush=True)
