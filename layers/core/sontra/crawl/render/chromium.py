"""Finding Chromium, and the terms on which it is started."""

import os
import shlex
import shutil
from importlib.util import find_spec
from typing import Any

from sontra.errors import BadInput

MEMORY_BYTES = 1_000_000_000
"""For any one of the browser's processes."""

_NAMES = (
    *("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"),
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Interception answers what a page asks for. These stop all that it does not see: WebSockets, WebRTC, WebTransport,
# speculative loads and the browser's own traffic. The rule for names covers IP addresses too.
_NO_NETWORK = (
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--no-pings",
)
_QUIET = ("--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync")
# The last such flag counts, so it repeats what Playwright turns off that would use the network or waste time.
_UNUSED_FEATURES = (
    *("MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch", "Translate"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PaintHolding", "LensOverlay", "AimEnabled"),
    "AvoidCorsURLLoaderRestartOnRedirect",
    # Each of these starts a process for every new context.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "PreloadTopChromeWebUI"),
    "SpareRendererForSitePerProcess",
)
_INHERITED = ("PATH", "HOME", "TMPDIR", "TEMP", "LANG", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "SYSTEMROOT")
_NO_EXTRA = "rendering needs Playwright. Install it with `pip install '.[render]'` in Sontra's folder"
_NO_PROGRAM = (
    "rendering needs Chromium, but {}. Install it (`apt install chromium`, `dnf install chromium` "
    "or `brew install --cask google-chrome`). If it lies elsewhere, set SONTRA_CHROMIUM to the program"
)


def require_chromium() -> str:
    """The program's path. Nothing is started or imported, so that a crawl which renders nothing pays nothing."""
    named = os.environ.get("SONTRA_CHROMIUM")
    program = next(filter(None, map(shutil.which, [named] if named else _NAMES)), "")
    lacking = [] if find_spec("playwright") and find_spec("psutil") else [_NO_EXTRA]
    if not program:
        where = f"SONTRA_CHROMIUM names {named}, which is no program" if named else "it is not on the path"
        lacking.append(_NO_PROGRAM.format(where))
    if lacking:
        raise BadInput("; ".join(lacking))
    return program


def has_chromium() -> bool:
    try:
        return bool(require_chromium())
    except BadInput:
        return False


def launch_options() -> dict[str, Any]:
    """For Playwright. The browser runs strangers' code, so it gets none of this process's credentials."""
    extra = shlex.split(os.environ.get("SONTRA_CHROMIUM_FLAGS", ""))
    unused = f"--disable-features={','.join(_UNUSED_FEATURES)}"
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return {
        "executable_path": require_chromium(),
        "args": [*extra, *_QUIET, *_NO_NETWORK, unused, "--js-flags=--max-old-space-size=512"],
        "env": {name: os.environ[name] for name in _INHERITED if name in os.environ},
        # It cannot start as root with its sandbox.
        "chromium_sandbox": not is_root,
        "handle_sigint": False,
    }
