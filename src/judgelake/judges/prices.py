"""What a judge's calls cost: by its own settings, or by a published list."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from judgelake.judges.protocol import Reply
from judgelake.system.rates import BATCH_RATE

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens")
_SAMPLE = 1000


@dataclass(frozen=True)
class Price:
    """In US dollars: for each call, or else for a million tokens of each kind."""

    per_call: float | None = None
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    is_listed: bool = False
    # The prices for long inputs, the longest last. Each holds for a call with more input tokens than its `start`.
    tiers: tuple["Price", ...] = ()
    start: int = 0

    def at_most(self, input_tokens: int, output_tokens: int) -> float:
        """What a call of that size costs if all of its input is billed at the dearest rate."""
        if self.per_call is not None:
            return self.per_call
        tier = [self, *(tier for tier in self.tiers if input_tokens > tier.start)][-1]
        return (input_tokens * max(tier.input or 0, tier.cache_write or 0) + output_tokens * (tier.output or 0)) / 1e6


@dataclass(frozen=True)
class Listing:
    """A model in the published list. `terms` are those of its requests that change the price, such as the tier."""

    model: str
    provider: str | None
    url: str
    terms: tuple[tuple[str, str], ...] = ()

    def cost(self, reply: Reply, is_batch: bool = False) -> float | None:
        terms = dict(self.terms) | dict(reply.terms)
        usual = self._calculated(reply, terms)
        if usual is None or not is_batch:
            return usual and float(usual.total_price)
        batched = self._calculated(reply, {"processing": "batch"}).total_price
        is_listed = batched < self._calculated(reply, {}).total_price
        return float(batched) if is_listed else float(usual.total_price) * BATCH_RATE

    def tier_starts(self) -> list[int]:
        found = self._calculated(Reply("", input_tokens=1), dict(self.terms))
        prices = (getattr(found.model_price, name, None) for name in ("input_mtok", "output_mtok"))
        return sorted({tier.start for price in prices for tier in getattr(price, "tiers", ())})

    def _calculated(self, reply: Reply, terms: Mapping[str, str]) -> Any:
        import genai_prices

        usage = genai_prices.Usage(**{name: count for name in _COUNTS if (count := getattr(reply, name))})
        where: dict[str, Any] = {"provider_id": self.provider} if self.provider else {"provider_api_url": self.url}
        try:
            return genai_prices.calc_price(usage, self.model, price_context=dict(terms) or None, **where)
        except (LookupError, ValueError):
            return None


@lru_cache
def listed_price(listing: Listing) -> Price | None:
    price = _price_above(listing, 0)
    # A list price of zero means that the list has none for tokens. And where it lacks a tier, it gives the standard.
    if not (price.input or price.output) or (listing.terms and price == _price_above(replace(listing, terms=()), 0)):
        return None
    return replace(price, tiers=tuple(_price_above(listing, start) for start in listing.tier_starts()))


def _price_above(listing: Listing, start: int) -> Price:
    tokens = start + _SAMPLE

    def cost(**counts: Any) -> float:
        return listing.cost(Reply("", input_tokens=tokens, **counts)) or 0

    return Price(
        input=round(cost() * 1e6 / tokens, 9),
        output=round((cost(output_tokens=_SAMPLE) - cost()) * 1e6 / _SAMPLE, 9),
        cache_read=round(cost(cache_read_tokens=tokens) * 1e6 / tokens, 9),
        cache_write=round(cost(cache_write_tokens=tokens) * 1e6 / tokens, 9),
        is_listed=True,
        start=start,
    )
