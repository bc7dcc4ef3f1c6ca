"""What AWS bills for, and what that comes to."""

from msgspec import Struct
from msgspec.structs import astuple

from sontra_infra import prices

GB = 2**30
LOG_BYTES = 700
"""Assumed of one invocation: Lambda's three lines and Sontra's own."""


class Usage(Struct, frozen=True):
    """Billed quantities."""

    invocations: float = 0
    gb_seconds: float = 0
    gets: float = 0
    puts: float = 0
    """With listings, which cost the same."""
    read_units: float = 0
    write_units: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    def __mul__(self, factor: float) -> "Usage":
        return Usage(*(amount * factor for amount in astuple(self)))

    @property
    def dollars(self) -> float:
        return (
            self.invocations * (prices.LAMBDA_REQUEST + LOG_BYTES / GB * prices.LOG_GB)
            + self.gb_seconds * prices.LAMBDA_GB_SECOND
            + self.gets * prices.S3_GET
            + self.puts * prices.S3_PUT_OR_LIST
            + self.read_units * prices.LEDGER_READ_UNIT
            + self.write_units * prices.LEDGER_WRITE_UNIT
        )
