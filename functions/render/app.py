"""Crawls the sources that have `render`, with a browser for the pages that need one."""

from sontra.backends.runtime import lambda_handler, node_with
from sontra.backends.stack import PATIENT
from sontra.crawl.worker import handle

handler = lambda_handler(handle, node_with(PATIENT))
