from types import SimpleNamespace
from wsgiref.util import setup_testing_defaults

import pytest

from sontra.web.context import Context
from sontra.web.server.rate_limit import RateLimit
from sontra.web.server.wsgi import wsgi_app


@pytest.fixture
def clock():
    clock = SimpleNamespace(time=6015.0)
    clock.now = lambda: clock.time
    return clock


@pytest.fixture
def ask(node, clock):
    application = wsgi_app(Context(node), limit=RateLimit(2, clock), proxies=["192.0.2.200", "10.1.0.0/16"])

    def ask(peer, forwarded=None, **more):
        environ = {"REMOTE_ADDR": peer, "PATH_INFO": "/health", **more}
        if forwarded:
            environ["HTTP_X_FORWARDED_FOR"] = forwarded
        setup_testing_defaults(environ)
        seen = []
        application(environ, lambda status, headers: seen.extend([int(status[:3]), dict(headers)]))
        return seen[0], seen[1].get("Retry-After")

    return ask


def test_a_client_past_the_limit_waits_for_the_next_minute(ask, clock):
    assert [ask("192.0.2.1") for _ in range(3)] == [(200, None), (200, None), (429, "45")]
    assert ask("192.0.2.2")[0] == 200
    clock.time += 45
    assert ask("192.0.2.1")[0] == 200


@pytest.mark.parametrize(
    ("peer", "forwarded", "status"),
    [
        ("127.0.0.1", None, 200),
        ("::ffff:127.0.0.1", None, 200),
        ("2001:db8::{}", None, 429),
        ("2001:db8:{}::1", None, 200),
        ("127.0.0.1", "192.0.2.1", 429),
        ("127.0.0.1", "192.0.2.{}", 200),
        ("127.0.0.1", "198.51.100.{}, 192.0.2.1", 429),
        ("192.0.2.200", "192.0.2.{}", 200),
        ("::ffff:192.0.2.200", "192.0.2.{}", 200),
        ("10.1.2.3", "192.0.2.{}", 200),
        ("10.2.2.3", "192.0.2.{}", 429),
        ("192.0.2.1", "127.0.0.1", 429),
        ("127.0.0.1", "192.0.2.1, 127.0.0.1", 429),
        ("127.0.0.1", "192.0.2.{}, 10.1.2.3", 200),
        ("127.0.0.1", "192.0.2.{}:5000", 200),
        ("127.0.0.1", "[2001:db8:{}::1]:5000", 200),
    ],
)
def test_who_counts_as_one_client(ask, peer, forwarded, status):
    replies = [ask(peer.format(number), forwarded and forwarded.format(number)) for number in (1, 2, 3)]
    assert replies[-1][0] == status


@pytest.mark.parametrize(
    ("sign", "status"),
    [
        ({"HTTP_HOST": "search.example.edu"}, 429),
        ({"HTTP_VIA": "1.1 proxy"}, 429),
        ({"SERVER_PROTOCOL": "HTTP/1.0", "HTTP_CONNECTION": "close"}, 429),
        ({"HTTP_X_REAL_IP": "192.0.2.1"}, 429),
        ({"HTTP_HOST": "search.example.edu", "HTTP_X_REAL_IP": "192.0.2.{}"}, 200),
        ({"HTTP_FORWARDED": 'for="[2001:db8:{}::1]";proto=https'}, 200),
        ({"HTTP_HOST": "localhost:8080"}, 200),
    ],
)
def test_a_proxy_that_sends_no_x_forwarded_for_does_not_turn_the_limit_off(ask, sign, status):
    replies = [ask("127.0.0.1", **{name: value.format(n) for name, value in sign.items()}) for n in (1, 2, 3)]
    assert replies[-1][0] == status


def test_many_clients_are_counted_apart(clock):
    limit, clients = RateLimit(1, clock), [f"10.0.{number >> 8}.{number & 255}" for number in range(5000)]
    assert not any(map(limit.wait, clients))
    assert all(map(limit.wait, clients))
