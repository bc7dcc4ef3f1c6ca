"""Container images in ECR. Lambda takes one only from its own region, so every region needs a copy."""

import re
from collections.abc import Mapping, Sequence

from sontra.backends.aws import AwsRefusal, Service
from sontra.errors import BadInput
from sontra_infra.optional import IMAGES

IMAGE = re.compile(
    r"(?P<account>\d{12})\.dkr\.ecr\.[a-z0-9-]+\.(?P<domain>[a-z0-9.-]+)/(?P<repository>[a-z0-9._/-]+)"
    r"(:(?P<tag>[\w.-]+))?(@(?P<digest>sha256:[0-9a-f]{64}))?"
)
_ABSENT = ("ImageNotFoundException", "RepositoryNotFoundException")
_INDEXES = ("application/vnd.oci.image.index.v1+json", "application/vnd.docker.distribution.manifest.list.v2+json")


def images_by_region(parameters: Mapping[str, str], regions: Sequence[str]) -> dict[str, dict[str, str]]:
    """Each region's parameters. They name digests, since CloudFormation would not notice that a tag has moved."""
    given = {key: parameters[key] for key in IMAGES.values() if parameters.get(key)}
    found = {}
    for region in regions:
        found[region] = given = {key: _pinned(image, region) for key, image in given.items()}
    return found


def _pinned(image: str, region: str) -> str:
    if not (parts := IMAGE.fullmatch(image)):
        raise BadInput(f"{image!r} is not the address of an image in ECR")
    account, repository = parts["account"], parts["repository"]
    wanted = {"imageDigest": parts["digest"]} if parts["digest"] else {"imageTag": parts["tag"] or "latest"}
    try:
        ecr = Service("ecr", region, f"ECR in {region}")
        found = ecr("describe_images", registryId=account, repositoryName=repository, imageIds=[wanted])
    except AwsRefusal as error:
        if error.code not in _ABSENT:
            raise
        raise BadInput(f"ECR in {region} does not have {image}. Push the same image to every region") from None
    details = found["imageDetails"][0]
    if details.get("imageManifestMediaType") in _INDEXES:
        raise BadInput(
            f"{image} is an index of several images, which Lambda refuses. "
            "Build it for one --platform, with --provenance=false"
        )
    return f"{account}.dkr.ecr.{region}.{parts['domain']}/{repository}@{details['imageDigest']}"
