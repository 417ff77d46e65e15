"""Two steps of GRPO on each rank that runs this: python two_ranks.py WORKSPACE FOLDER"""

import json
import os
import sys
from pathlib import Path

import datasets
import transformers
import trl

import judgelake

workspace, folder = sys.argv[1], Path(sys.argv[2])
tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes))
# Each rank gets two of a prompt's four completions.
settings = trl.GRPOConfig(
    str(folder), max_steps=2, per_device_train_batch_size=2, num_generations=4, max_completion_length=4,
    logging_steps=1, use_cpu=True, bf16=False, report_to="none", save_strategy="no", ddp_backend="gloo",
    log_completions=True, num_completions_to_print=1,
)  # fmt: skip
prompts = datasets.Dataset.from_dict({"prompt": [[{"role": "user", "content": f"question {n}"}] for n in (300, 302)]})
steps = []


class Watched(trl.GRPOTrainer):
    def _calculate_rewards(self, inputs, prompts, completions, *others, **named):
        rewards = super()._calculate_rewards(inputs, prompts, completions, *others, **named)
        steps.append({"prompts": prompts, "completions": completions, "rewards": rewards.T.tolist()})
        return rewards


with judgelake.load_judge("served", workspace) as served, judgelake.load_judge("longer", workspace) as longer:
    trainer = Watched(model, [served.reward, longer.areward], settings, prompts, processing_class=tokenizer)
    trainer.train()
logged = sorted({name for entry in trainer.state.log_history for name in entry if name.startswith("rewards/")})
(folder / f"rank-{os.environ['RANK']}.json").write_text(json.dumps({"steps": steps, "logged": logged}))
