"""The keyers' page in real Chromium, for the tests and the benchmark."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver

_QUIET = (
    "headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
    "disable-component-update", "disable-sync", "window-size=1400,900",
)  # fmt: skip


def open_chromium() -> WebDriver:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in _QUIET + ("no-sandbox",) * as_root:
        options.add_argument(f"--{flag}")
    return WebDriver(options, Service(shutil.which("chromedriver")))


def start_server(run: Path, port: int) -> tuple[subprocess.Popen[str], str]:
    """`census key`, and the address that it announces."""
    command = [str(Path(sys.executable).with_name("census")), "key", str(run), f"--port={port}"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    assert server.stdout
    return server, server.stdout.readline().split()[1]
