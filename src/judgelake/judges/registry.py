"""Every judge kind, and the judges that need no settings. A new kind is one module and one line here."""

from typing import Any

from judgelake.judges.config import JudgeConfig
from judgelake.judges.kinds import baselines, python, weighted_sum
from judgelake.judges.local import classifier, dpo, similarity, vlm
from judgelake.judges.providers import anthropic, gemini, openai, reward_server, vllm_reward

KINDS: dict[str, type[JudgeConfig]] = {
    "openai": openai.Config,
    "anthropic": anthropic.Config,
    "gemini": gemini.Config,
    "vllm-reward": vllm_reward.Config,
    "http": reward_server.Config,
    "sum": weighted_sum.Config,
    "vlm": vlm.Config,
    "similarity": similarity.Config,
    "classifier": classifier.Config,
    "dpo": dpo.Config,
    "python": python.Config,
    **dict.fromkeys(baselines.RULES, baselines.Config),
}

_SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
BUILT_IN: dict[str, dict[str, Any]] = {
    **{name: {"kind": name} for name in baselines.RULES},
    "siglip": {"kind": "similarity", "model": "google/siglip-base-patch16-224"},
    "smolvlm": {"kind": "vlm", "model": _SMOLVLM},
    "vqascore": {"kind": "vlm", "model": _SMOLVLM, "preset": "vqascore"},
}
