"""Gives queries and passages their vectors, with the model in this region's bucket or through an endpoint."""

from sontra.backends.runtime import lambda_handler, node_with
from sontra.backends.stack import BRIEF
from sontra.handlers import bind

node = node_with(BRIEF)
embed = bind(node, "embed")
handler = lambda_handler(lambda _, payload, deadline: embed(payload, deadline), node)
