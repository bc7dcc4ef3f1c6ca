"""AWS on loopback: moto for S3 and DynamoDB, with a place to inject faults."""

import logging
import os
import threading
import uuid
from contextlib import contextmanager
from functools import cache, partial
from io import BytesIO

import yaml
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

from sontra.backends.aws import Service
from sontra.backends.local_invoker import LocalInvoker
from sontra.backends.stack import Deployment, Stack
from sontra.handlers import bind
from sontra.node import Node
from sontra_infra import assets
from sontra_infra.storage import ensure_bucket

ACCOUNT = "123456789012"
REGIONS = ("ap-southeast-1", "eu-west-1")


class _TemplateLoader(yaml.SafeLoader):
    """Reads `!Ref x` as {"Ref": "x"}, and likewise every other function."""

    def construct_function(self, name, node):
        is_list = isinstance(node, yaml.SequenceNode)
        return {name: self.construct_sequence(node, deep=True) if is_list else self.construct_scalar(node)}


_TemplateLoader.add_multi_constructor("!", _TemplateLoader.construct_function)


@cache
def read_template():
    return yaml.load(assets.template(), _TemplateLoader)


def operation(request):
    """What a request to S3, DynamoDB or Lambda asks for: PutItem or Query, or else its HTTP method."""
    return request.headers.get("X-Amz-Target", request.method).rpartition(".")[2]


def region_of(request):
    return request.headers["Authorization"].split("/")[2]


@contextmanager
def environment(**variables):
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


class Moto:
    """While it is open, AWS_ENDPOINT_URL leads to it."""

    def __init__(self):
        self.intercept = None
        """A function of (request, proceed) that gives the response; `proceed()` gives the true one."""
        self.lambdas = None
        self._moto = DomainDispatcherApplication(create_backend_app)
        # Without it, moto lets two conditional writes both win.
        self._one_at_a_time = threading.Lock()
        self._server = make_server("127.0.0.1", 0, Request.application(self._answer), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}"
        self._environment = environment(AWS_ENDPOINT_URL=self.url)

    def __enter__(self):
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        self._environment.__enter__()
        return self

    def __exit__(self, *_):
        self._environment.__exit__(None, None, None)
        self._server.shutdown()

    def stack(self, regions=REGIONS[:1], *, ledger=True, optional=""):
        """New buckets, and a ledger as the template declares it."""
        names = Deployment(f"s{uuid.uuid4().hex[:10]}", ACCOUNT, regions[0], optional_functions=optional)
        stack = Stack(names, regions[0])
        for region in regions:
            ensure_bucket(stack.bucket_of(region))
        if ledger:
            declared = read_template()["Resources"]["Table"]["Properties"]
            wanted = ("AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes", "BillingMode")
            layout = {key: declared[key] for key in wanted}
            Service("dynamodb", regions[0])("create_table", TableName=stack.deployment.table, **layout)
        return stack

    def store(self, region=REGIONS[0]):
        return self.stack([region], ledger=False).node.bucket

    def table(self):
        return self.stack().node.table

    def engine(self, regions=REGIONS[:1]):
        """An engine on S3 and DynamoDB whose functions run on threads of this process."""
        from sontra.engine import Engine
        from sontra.operations.membership import configure

        stack = self.stack(regions)
        invoker = LocalInvoker(cache(lambda region, function: bind(nodes[region], function)))
        nodes = {region: Node(region, stack.node.table, stack.bucket_of, invoker) for region in regions}
        configure(nodes[regions[0]], regions)
        return Engine(nodes[regions[0]], nodes.__getitem__, invoker.close)

    def _answer(self, request):
        request.get_data()
        proceed = partial(self._proceed, request)
        return self.intercept(request, proceed) if self.intercept else proceed()

    def _proceed(self, request, body=None, query=None):
        if request.path.startswith("/2015-03-31/functions/") and self.lambdas:
            return self.lambdas.answer(request)
        body = request.get_data() if body is None else body
        changed = {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        changed["QUERY_STRING"] = request.environ["QUERY_STRING"] if query is None else query
        with self._one_at_a_time:
            return Response.from_app(self._moto, request.environ | changed, buffered=True)
