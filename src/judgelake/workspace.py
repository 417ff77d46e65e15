"""The workspace: settings, the lake and the warehouse derived from it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from judgelake.errors import InputError

if TYPE_CHECKING:
    from judgelake.judges.config import JudgeConfig
    from judgelake.judges.judge import Judge
    from judgelake.lake.store import Lake
    from judgelake.settings import Settings

VARIABLE = "JUDGELAKE_WORKSPACE"
PACKAGE = Path(__file__).resolve().parent
# Where the package is installed editable, this is the checkout.
_CHECKOUT = PACKAGE.parents[1]


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def locate(cls, given: str | os.PathLike[str] | None = None, *, native: bool = False) -> Workspace:
        """`native` is for dbt, Ray and Streamlit run directly, which default to the checkout's workspace."""
        if isinstance(given, Workspace):
            return given
        in_checkout = native and (_CHECKOUT / "dbt_project").is_dir() and PACKAGE.parent.name == "src"
        default = _CHECKOUT / "workspace" if in_checkout else "workspace"
        root = Path(given or os.environ.get(VARIABLE) or default).expanduser().resolve()
        if root.exists() and not root.is_dir():
            raise InputError(f"the workspace {root} is a file. Give --workspace a folder.")
        return cls(root)

    def __fspath__(self) -> str:
        return str(self.root)

    @property
    def settings_file(self) -> Path:
        return self.root / "judgelake.toml"

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse"

    @cached_property
    def settings(self) -> Settings:
        from judgelake.settings import load_settings

        return load_settings(self.settings_file)

    @cached_property
    def lake(self) -> Lake:
        from judgelake.lake.store import Lake

        location = self.settings.lake
        return Lake(location if "://" in location else str(self.root / Path(location).expanduser()))

    def verify_lake(self, thorough: bool = False) -> None:
        from judgelake.lake.integrity import verify

        verify(self.lake, self.warehouse / "verified.json", thorough)

    def numbers(self, judges: Sequence[Judge] = ()) -> dict[str, Any]:
        """The settings that change numbers, prices among them. `judges` are any that the file does not hold."""
        from judgelake.lake.spending import PRICE

        configs = [*self._configs_in_the_settings(), *(judge.config for judge in judges)]
        known = [(config.fingerprint(), price) for config in configs if (price := config.price())]
        # Of two names for one judge, a price in the settings goes before a listed one.
        prices = {
            PRICE + name: asdict(price) for name, price in sorted(known, key=lambda found: not found[1].is_listed)
        }
        return {**(self.settings.numbers() if self.settings_file.exists() else {}), **prices}

    def _configs_in_the_settings(self) -> Iterator[JudgeConfig]:
        """A Python judge's price holds for each version of its code."""
        from judgelake.judges.kinds.python import CodeConfig
        from judgelake.runner.code_versions import recorded_settings

        for name, config in self.settings.judges.items():
            if isinstance(config, CodeConfig) and config.price():
                codes = {settings.get("code", "") for settings in recorded_settings(self.lake, name, config)}
                yield from (config.with_code(code, "") for code in codes)
            else:
                yield config

    def save_settings(self, judges: Sequence[Judge] = ()) -> None:
        """Copy those settings into the lake, where a bare `dbt build` finds them."""
        from judgelake.lake.saved_settings import save

        if numbers := self.numbers(judges):
            save(self.lake, numbers)
