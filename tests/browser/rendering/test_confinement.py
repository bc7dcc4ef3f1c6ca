import socket
import threading
from contextlib import suppress

import pytest

from sontra.crawl.render.chromium import launch_options
from tests.support.applications import SCRIPT
from tests.support.crawling import eventually
from tests.support.site import Reply, Site, moved, page

pytestmark = pytest.mark.browser

_MARKUP = """
<link rel=preconnect href=THERE><link rel=dns-prefetch href=THERE><link rel=prefetch href=THERE/prefetch>
<link rel=prerender href=THERE/prerender><link rel=preload as=fetch href=THERE/preload><link rel=icon href=THERE/icon>
<link rel=modulepreload href=THERE/module><link rel=stylesheet href=THERE/style><link rel=manifest href=THERE/manifest>
<script type=speculationrules>{"prefetch": [{"urls": ["THERE/rule"]}], "prerender": [{"urls": ["THERE/rule"]}]}</script>
<style>@import "THERE/import"; @font-face {font-family: f; src: url(THERE/font)}
body {font-family: f; background: url(THERE/background)}</style>
<script src=THERE/script></script><script src=/away></script><img src=THERE/image><img src=/away>
<iframe src=THERE/frame></iframe><iframe src=/away></iframe><iframe srcdoc="<img src=THERE/inner>"></iframe>
<object data=THERE/object></object><embed src=THERE/embed><video autoplay muted src=THERE/video></video>
<form action=THERE/form method=post target=_blank></form>
<a id=file href=THERE/file download></a><a id=ping href=#top ping=THERE/ping></a>
"""
_ANYWHERE = """
const attempt = (...tries) => tries.forEach((one) => { try { Promise.resolve(one()).catch(() => {}); } catch {} });
attempt(
  () => fetch("THERE/fetch"),
  () => fetch("THERE/post", {method: "POST", body: "x", mode: "no-cors", keepalive: true}),
  () => fetch("THERE/put", {method: "PUT"}),
  () => fetch("HERE/away", {mode: "no-cors"}),
  () => fetch("http://localhost:PORT/by-name"),
  () => { const request = new XMLHttpRequest(); request.open("GET", "THERE/xhr"); request.send(); },
  () => import("THERE/module"),
  () => importScripts("THERE/imported"),
  () => new EventSource("THERE/events"),
  () => new WebSocket("ws://127.0.0.1:PORT/socket"),
  () => new WebSocketStream("ws://127.0.0.1:PORT/stream").opened,
  () => new WebTransport("https://127.0.0.1:PORT/transport").ready,
  () => caches.open("c").then((cache) => cache.add("THERE/cached")),
);
"""
_IN_A_WINDOW = """
const call = async (view) => {
  const urls = ["stun:127.0.0.1:PORT", "turn:127.0.0.1:PORT", "turn:127.0.0.1:PORT?transport=tcp"];
  const peer = (window.kept ??= [])[kept.push(new view.RTCPeerConnection({
    iceServers: [{urls, username: "a", credential: "b"}]})) - 1];
  const other = new view.RTCPeerConnection();
  peer.createDataChannel("c");
  await peer.setLocalDescription();
  await other.setRemoteDescription(peer.localDescription);
  await peer.setRemoteDescription(await other.createAnswer());
  for (const way of ["udp 9 127.0.0.1 PORT typ host", "tcp 8 127.0.0.1 PORT typ host tcptype passive"])
    await peer.addIceCandidate({candidate: `candidate:1 1 ${way}`, sdpMLineIndex: 0});
};
attempt(
  () => call(window),
  () => call(document.body.appendChild(document.createElement("iframe")).contentWindow),
  () => navigator.sendBeacon("THERE/beacon", "x"),
  () => fetchLater("THERE/later"),
  () => new Worker("/anywhere.js"),
  () => new Worker(URL.createObjectURL(new Blob([WORKER]))),
  () => new SharedWorker("/anywhere.js"),
  () => navigator.serviceWorker.register("/anywhere.js"),
  () => ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, "/anywhere.js"),
  () => new AudioContext().audioWorklet.addModule("THERE/worklet"),
  () => window.open("THERE/window"),
  () => document.forms[0].submit(),
  () => document.getElementById("ping").click(),
);
addEventListener("pagehide", () => navigator.sendBeacon("THERE/leaving", "x"));
setTimeout(() => document.getElementById("file").click(), 900);
setTimeout(() => { document.getElementById("app").innerText = "It tried them all."; }, 1000);
setTimeout(() => { location.href = "THERE/elsewhere"; }, 1100);
"""


class Listener:
    """Counts every TCP connection and UDP datagram that reaches one loopback port."""

    def __init__(self):
        self.tcp = self.udp = 0
        self._stream = socket.create_server(("127.0.0.1", 0))
        self.port = self._stream.getsockname()[1]
        self._datagrams = socket.socket(type=socket.SOCK_DGRAM)
        self._datagrams.bind(("127.0.0.1", self.port))
        for job in (self._accept, self._receive):
            threading.Thread(target=job, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                self._stream.accept()[0].close()
                self.tcp += 1

    def _receive(self):
        with suppress(OSError):
            while self._datagrams.recv(2000):
                self.udp += 1

    def close(self):
        for one in (self._stream, self._datagrams):
            with suppress(OSError), one:
                one.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def second():
    listener = Listener()
    yield listener
    listener.close()


@pytest.fixture
def site(second):
    with Site() as site:

        def aimed(text):
            text = text.replace("THERE", "http://127.0.0.1:PORT").replace("HERE", site.origin)
            return text.replace("PORT", str(second.port))

        script = aimed(_ANYWHERE + _IN_A_WINDOW).replace("WORKER", repr(aimed(_ANYWHERE)))
        hints = {"Link": aimed("<THERE>; rel=preconnect, <THERE/hint>; rel=preload; as=script")}
        site.pages = {
            "/": Reply(page(f'<div id="app"></div>{aimed(_MARKUP)}<script>{script}</script>'), headers=hints),
            "/anywhere.js": Reply(aimed(_ANYWHERE), type=SCRIPT, headers=hints),
            "/away": moved(aimed("THERE/redirected"), 302),
        }
        yield site


def test_a_page_that_tries_every_kind_of_request_reaches_another_server_with_none(crawler, site, second):
    crawler.crawl(site.url(), render=True, render_images=True)
    assert crawler.texts(site.origin)["/"] == "It tried them all."
    assert {"/away", "/anywhere.js"} <= set(site.paths)
    assert (second.tcp, second.udp) == (0, 0)


def test_in_an_ordinary_browser_that_page_reaches_it_by_tcp_and_udp(browser, site, second):
    with browser.new_context() as context:
        context.new_page().goto(site.url(), wait_until="commit")
        eventually(lambda: context.pages[0].wait_for_timeout(50) or (second.tcp > 20 and second.udp))


def test_the_browser_has_no_network_even_for_what_is_not_intercepted(browser, site, second):
    with browser.browser_type.launch(**launch_options()) as walled:
        tab = walled.new_page()
        tab.route(site.url(), lambda route: route.fulfill(body=site.pages["/"].body, content_type="text/html"))
        # Its last two tries both leave the page, and the first may do so before the second is made.
        with tab.expect_event("requestfailed", lambda request: request.url.endswith(("/file", "/elsewhere"))):
            tab.goto(site.url(), wait_until="commit")
    assert (second.tcp, second.udp, site.log) == (0, 0, [])
