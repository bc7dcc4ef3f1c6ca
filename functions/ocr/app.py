"""Recognises the scanned pages of the shards that this region is home to."""

from sontra.backends.runtime import lambda_handler, node_with
from sontra.backends.stack import PATIENT
from sontra.maintenance.recognition import handle

handler = lambda_handler(handle, node_with(PATIENT))
