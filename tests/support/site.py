"""Real web servers on loopback: one that answers from a table of pages, and one that serves a folder."""

import mimetypes
import socket
import ssl
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str = "text/html; charset=utf-8"


@dataclass
class Raw:
    """Writes to the socket itself, as `write(connection, stopping)`, to misbehave. The connection is then closed."""

    write: object


class Asked(NamedTuple):
    path: str
    headers: Message
    time: float
    method: str = "GET"
    body: bytes = b""


def page(body, title="Page", head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def links(*targets):
    return " ".join(f'<a href="{target}">link</a>' for target in targets)


def text(body, type="text/plain"):
    return Reply(body, type=type)


def moved(to, status=301):
    return Reply(status=status, headers={"Location": to})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Site(ThreadingHTTPServer):
    """`pages` maps a path to HTML, a Reply, a Raw, or a function of an Asked; "*" answers all others but robots.txt."""

    request_queue_size = 128
    daemon_threads = True
    block_on_close = False

    def __init__(self, pages=None, host="127.0.0.1", port=0, certificate=None):
        super().__init__((host, port), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server_address[1]
        self.origin = f"{'https' if certificate else 'http'}://{host}:{self.port}"
        self.pages = dict(pages or {})
        self.log = []
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    @property
    def paths(self):
        return [asked.path for asked in self.log]

    @property
    def page_paths(self):
        """Without the requests for robots.txt and for a sitemap where one usually is."""
        return [path for path in self.paths if not path.endswith(("/robots.txt", "/sitemap.xml"))]

    def answer(self, asked):
        other = Reply(status=404) if asked.path == "/robots.txt" else self.pages.get("*", Reply(status=404))
        reply = self.pages.get(asked.path, other)
        reply = reply(asked) if callable(reply) else reply
        return reply if isinstance(reply, Reply | Raw) else Reply(reply)

    def handle_error(self, request, client_address):
        """A crawler that hangs up is what many tests are about."""

    def close(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    def __exit__(self, *_):
        self.close()


class FolderSite(Site):
    def __init__(self, folder, **options):
        self.folder = Path(folder)
        super().__init__(**options)

    def answer(self, asked):
        name = unquote(asked.path.partition("?")[0])
        path = self.folder / name.lstrip("/") / ("index.html" if name.endswith("/") else "")
        if ".." in path.parts or not path.exists():
            return Reply(status=404)
        if path.is_dir():
            return moved(f"{asked.path}/")
        return Reply(path.read_bytes(), type=mimetypes.guess_type(path.name)[0] or "application/octet-stream")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site, asked = self.server, Asked(self.path, self.headers, time.monotonic(), self.command, sent)
        self.close_connection = site.stopping.is_set()
        if self.close_connection:
            return
        site.log.append(asked)
        reply = site.answer(asked)
        if isinstance(reply, Raw):
            self.close_connection = True
            reply.write(self.connection, site.stopping)
            return
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": reply.type, "Content-Length": len(body), **reply.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"HTTP/1.1 {reply.status} Reply\r\n{head}\r\n".encode() + body)

    do_HEAD = do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass
