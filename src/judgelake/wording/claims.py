"""A sentence that knows where its evidence is."""

from typing import Self


class Claim(str):
    """`page` is an address of the dashboard, and `filters` its choices."""

    page: str
    filters: dict[str, str]

    def __new__(cls, text: str, page: str = "", **filters: str) -> Self:
        claim = super().__new__(cls, text)
        claim.page, claim.filters = page, filters
        return claim
