"""`sontra deploy` and `sontra destroy`."""

import os

import click

from sontra.cli.terminal import show, tell
from sontra.node import Node

_stack = click.option("--stack", metavar="NAME", required=True, help="The stack's name, the same in every region.")
_COUNT = click.IntRange(min=1)
_LOG_DAYS = ["1", "3", "5", "7", "14", "30", "60", "90", "180", "365"]

PARAMETERS = {
    "schedule": "CrawlSchedule",
    "crawl_memory": "CrawlMemory",
    "log_days": "LogDays",
    "metrics": "Metrics",
    "alarm_email": "AlarmEmail",
    "rate": "RequestsPerSecond",
    "burst": "RequestBurst",
    "cached_rate": "CachedPerSecond",
    "max_ledger_units": "MaxLedgerUnits",
    "max_searches": "MaxSearches",
    "max_workers": "MaxWorkers",
    "meaning": "Meaning",
    "render_image": "RenderImage",
    "ocr_image": "OcrImage",
    "domain": "DomainName",
    "hosted_zone": "HostedZoneId",
    "store_endpoint": "StoreEndpoint",
    "store_region": "StoreRegion",
    "store_access_key": "StoreAccessKey",
    "store_secret_key": "StoreSecretKey",
    "python": "PythonRuntime",
    "architecture": "Architecture",
}
"""Each option to the template's parameter that it sets."""


@click.command("deploy")
@_stack
@click.option("--regions", metavar="A,B,C", default="", help="AWS regions. The first holds the ledger.")
@click.option("--replicas", metavar="N|all", help="Copies of each shard (default 2).")
@click.option("--private", is_flag=True, help="Make searching need a key, and print it.")
@click.option("--global-ledger", is_flag=True, help="Keep a new stack's ledger in its first three regions.")
@click.option("--schedule", metavar="EXPRESSION", help="How often to look for work (default 'rate(1 minute)').")
@click.option("--crawl-memory", type=click.IntRange(1024, 10240), help="Megabytes for crawling (default 1024).")
@click.option("--meaning/--no-meaning", default=None, help="Have the function for search by meaning (default off).")
@click.option("--render-image", metavar="URI", help="An image in ECR, for a function that renders. '' removes it.")
@click.option("--ocr-image", metavar="URI", help="The same for a function that reads scans.")
@click.option("--domain", metavar="NAME", help="One name that leads to the nearest healthy region.")
@click.option("--hosted-zone", metavar="ID", help="The Route 53 zone that holds --domain.")
@click.option("--alarm-email", metavar="ADDRESS", help="Who is told of alarms.")
@click.option("--metrics/--no-metrics", default=None, help="Publish CloudWatch metrics (default off).")
@click.option("--log-days", type=click.Choice(_LOG_DAYS), help="How long logs are kept (default 14).")
@click.option("--rate", type=_COUNT, help="Requests a second that each region's API takes (default 20).")
@click.option("--burst", type=_COUNT, help="Requests that it takes at once (default 100).")
@click.option("--cached-rate", type=_COUNT, help="Cached copies a second that it gives (default 1).")
@click.option("--max-ledger-units", type=_COUNT, help="The ledger's reads, and writes, a second (default 1000).")
@click.option(
    "--max-searches", type=click.IntRange(min=0), help="Concurrency of each searching function. 0 follows --rate."
)
@click.option("--max-workers", type=click.IntRange(min=0), help="Concurrency of each other function.")
@click.option("--store-endpoint", metavar="URL", help="An S3-compatible store to use instead of S3.")
@click.option("--store-region", metavar="NAME", help="The region that requests to that store are signed for.")
@click.option("--python", type=click.Choice(["3.11", "3.12", "3.13", "3.14"]), help="Lambda's runtime (default 3.13).")
@click.option("--architecture", type=click.Choice(["x86_64", "arm64"]), help="Lambda's processor (default x86_64).")
def deploy_command(
    stack: str, regions: str, replicas: str | None, private: bool, global_ledger: bool, **options: object
) -> None:
    """Set up or upgrade a stack on AWS, and print its endpoints.

    Options are remembered. After a failure, run it again. The keys of another store are read from
    SONTRA_STORE_ACCESS_KEY and SONTRA_STORE_SECRET_KEY.
    """
    from sontra_infra.deploy import deploy
    from sontra_infra.plan import Wanted

    options["python"] = options["python"] and f"python{options['python']}"
    parameters = {
        PARAMETERS[option]: str(value).lower() if isinstance(value, bool) else str(value)
        for option, value in options.items()
        if value is not None
    }
    wanted = Wanted(stack, _names(regions), replicas, global_ledger, parameters | _store_keys(), private)
    _, endpoints = deploy(wanted, tell, issue_secrets=_issue_secrets)
    for region, endpoint in endpoints.items():
        show(f"{region}  {endpoint}")
    if domain := options["domain"]:
        show(f"nearest  https://{domain}")
    tell(f"Add a site with `sontra source add URL --stack {stack}`.")
    if options["meaning"]:
        tell(f"Choose a model and embed the documents with `sontra meaning on --stack {stack}`.")


@click.command("destroy")
@_stack
@click.option("--regions", metavar="A,B,C", default="", help="Only these, which must have left the engine.")
@click.option("--delete-data", is_flag=True, help="Delete the buckets and the ledger too.")
@click.option("--yes", is_flag=True, help="Do not ask before deleting data.")
def destroy_command(stack: str, regions: str, delete_data: bool, yes: bool) -> None:
    """Take a stack down. Its data is kept for the next `sontra deploy`, unless you say otherwise."""
    from sontra_infra.destroy import destroy

    if delete_data and not yes:
        click.confirm(f"Delete the data of {stack} in {regions or 'all its regions'} for good?", abort=True, err=True)
    for kept in destroy(stack, _names(regions), delete_data, tell, _store_keys()):
        show(f"Kept {kept}")


def _store_keys() -> dict[str, str]:
    given = {key: os.environ.get(f"SONTRA_{key.upper()}") for key in ("store_access_key", "store_secret_key")}
    return {PARAMETERS[key]: value for key, value in given.items() if value is not None}


def _names(regions: str) -> list[str]:
    return regions.lower().replace(",", " ").split()


def _issue_secrets(node: Node, private: bool) -> None:
    from sontra.ledger.settings import read_settings
    from sontra.operations.config.secrets import issue_key, issue_token

    settings = read_settings(node)
    if not settings.admin_token_hash:
        show(f"Token for /admin, shown only now: {issue_token(node)}")
    if private and not settings.private:
        show(f"Key for searching, shown only now: {issue_key(node)}")
