"""Datasets on the Hugging Face hub, as hf://OWNER/NAME or hf://OWNER/NAME/PATH."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from judgelake.errors import InputError, JudgelakeError
from judgelake.ingest.reading.source import SUFFIXES
from judgelake.system.environment import keep_quiet

# These repositories hold more than the benchmark itself.
_BENCHMARK_FILES = {
    "allenai/reward-bench": "*filtered*.parquet",
    "allenai/reward-bench-2": "*test*.parquet",
    "rl-research/multimodal-rewardbench-2": "*.parquet",
}
_SHARD = re.compile(r"-\d{5}-of-\d{5}.*|(?<=/)\d+\.\w+$")
_SPLIT = re.compile(r"(?<![a-z])(train(?:ing)?|valid(?:ation)?|val|dev|test(?:ing)?|eval(?:uation)?)(?![a-z])", re.I)


def _files_by_the_card(repository: str, listed: list[str], inside: str) -> list[str] | None:
    """The files of one split, where the `configs` of the dataset's card name them. `inside` is [SUBSET/]SPLIT."""
    import huggingface_hub

    if "README.md" not in listed:
        return None
    card = Path(huggingface_hub.hf_hub_download(repository, "README.md", repo_type="dataset"))
    configs = (huggingface_hub.metadata_load(card) or {}).get("configs") or []
    splits = {name: patterns for config in configs for name, patterns in _splits_of(config)}
    chosen = [name for name in splits if not inside or inside in (name, *name.split("/"))]
    if len(chosen) > 1:
        raise _several_splits(repository, chosen)
    return [name for name in listed if _matches(name, splits[chosen[0]])] if chosen else None


def _splits_of(config: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """`data_files` is one pattern, a list of them, or a list of splits that each have such a `path`."""
    files, folder = config.get("data_files"), config.get("data_dir") or ""
    if not files and not folder:
        return
    if isinstance(files, dict):
        files = [{"split": split, "path": path} for split, path in files.items()]
    if not (isinstance(files, list) and isinstance(files[0], dict)):
        files = [{"split": "train", "path": files or "*"}]
    for split in files:
        paths = [split["path"]] if isinstance(split["path"], str) else split["path"]
        yield f"{config.get('config_name', 'default')}/{split['split']}", [str(PurePosixPath(folder, p)) for p in paths]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatch(name, pattern.replace("**/", "*")) for pattern in patterns)


def _several_splits(repository: str, splits: list[str]) -> InputError:
    listed = "\n".join(f"  hf://{repository}/{split}" for split in splits[:30])
    return InputError(f"hf://{repository} has several splits or subsets. Name one, in quotes:\n{listed}")


def _insist_on_one_split(repository: str, names: list[str]) -> None:
    """On the hub, names mark splits and subsets. Merged, training rows would be judged and paid for too."""
    splits = sorted({_split_of(name) for name in names})
    if len(splits) > 1:
        raise _several_splits(repository, splits)


def _split_of(name: str) -> str:
    """A pattern for the files that belong with this one."""
    folder, slash, file = name.rpartition("/")
    if _SHARD.search(name):
        return _SHARD.sub("-*" if "-of-" in file else "*", name)
    split = _SPLIT.search(file)
    start = file[: split.end()] if split else ""
    return f"{folder}{slash}{start}*"


def download(address: str) -> list[tuple[Path, str]]:
    """Each data file's place in the local cache, and its address."""
    keep_quiet()
    import huggingface_hub
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

    parts = address.removeprefix("hf://").removeprefix("datasets/").strip("/").split("/")
    if len(parts) < 2:
        raise InputError(f"{address} is not of the form hf://OWNER/NAME.")
    repository, inside = "/".join(parts[:2]), "/".join(parts[2:])
    patterns = (inside, f"{inside}/*") if inside else (_BENCHMARK_FILES.get(repository, "*"),)
    try:
        listed = sorted(huggingface_hub.list_repo_files(repository, repo_type="dataset"))
        names = None if repository in _BENCHMARK_FILES else _files_by_the_card(repository, listed, inside)
        if names is None:
            names = [
                name for name in listed if name.removesuffix(".gz").endswith(SUFFIXES) and _matches(name, patterns)
            ]
            names = [name for name in names if name.endswith(".parquet")] or names
            if repository not in _BENCHMARK_FILES:
                _insist_on_one_split(repository, names)
        paths = [huggingface_hub.hf_hub_download(repository, name, repo_type="dataset") for name in names]
    except InputError:
        raise
    except (RepositoryNotFoundError, HFValidationError):
        raise InputError(
            f"the hub has no dataset {repository} that you may read. Check the name, or set HF_TOKEN."
        ) from None
    except Exception as error:  # The hub client passes on its HTTP library's errors.
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise JudgelakeError(
            f"cannot download {address}: {reason} Check the connection, or ingest a local copy."
        ) from None
    if not names:
        raise InputError(f"{address} holds no data file. Check the path.")
    return [(Path(path), f"hf://{repository}/{name}") for path, name in zip(paths, names, strict=True)]
