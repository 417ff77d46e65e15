"""Small real models, against plain `transformers` code."""

import json

import pytest
import torch
import transformers
from pytest import approx

from judgelake import Content, Image, Text
from judgelake.content import Turn, flattened
from judgelake.errors import JudgelakeError
from judgelake.judges.config import Site
from judgelake.judges.protocol import JudgeInput
from judgelake.judges.registry import BUILT_IN, KINDS
from tests.support.project import picture, shared_data

CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
CHAT, BASE = "HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"
TEXTS = [
    ("Capital of France?", "Paris."),
    ("Hi", "Hello there, how can I help you on this fine day?"),
    ("Sum 2 and 2, slowly, please.", "4"),
]
REQUESTS = [
    JudgeInput("pointwise", Content([Text(prompt)]), (Content([Text(response)]),)) for prompt, response in TEXTS
]
RED, BLUE = (Image(colour, data=picture(colour, size=(64, 64))) for colour in ("red", "blue"))


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def load(kind, **settings):
    return KINDS[kind](kind=kind, **settings).load()


def scores(replies):
    return [json.loads(reply.text)["scores"]["overall"] for reply in replies]


def test_siglip_on_real_images(project, on_ray):
    project("ingest", shared_data("avt_t2i/pairs.csv"))
    project("judge", "--judge", "siglip")
    probed = project("probe", "--judge", "siglip", "--only", "printed_card", "grey", "--limit", 40, code=1)
    results = project.mart("mart_probes").set_index("probe")["result"]
    assert results["printed_card"] == "fail" != results["grey"] and "printed on a white card" in probed.out
    assert "@" in project.one("mart_served_models").served_model
    row = project.one("mart_task_accuracy")
    assert row.pairs == 168 and abs(row.accuracy * 168 - 140) <= 1.001


def test_a_classifier_scores_the_same_in_any_batch():
    judge = load("classifier", model=CROSS_ENCODER)
    tokenizer = transformers.AutoTokenizer.from_pretrained(CROSS_ENCODER)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(CROSS_ENCODER)
    plain = [model(**tokenizer(*pair, return_tensors="pt")).logits.item() for pair in TEXTS]
    assert scores(judge(REQUESTS)) == approx(plain, abs=1e-4)
    assert [reply.input_truncated for reply in load("classifier", model=CROSS_ENCODER, max_length=10)(REQUESTS)] == [
        False,
        True,
        True,
    ]
    with_image = JudgeInput("pointwise", Content([Text("q")]), (Content([RED]),))
    assert [reply.outcome for reply in judge([with_image, REQUESTS[0]])] == ["unsupported", "ok"]


def test_a_chat_reward_model_gets_one_start_token(tmp_path):
    """A real decoder with a seeded head, whose template and tokenizer would each add the start token."""
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        CHAT, num_labels=1, dtype=torch.float32
    ).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT, add_bos_token=True)
    tokenizer.chat_template = "{{ bos_token }}{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    rows = [tokenizer(f"user: {prompt}\nassistant: {response}\n", return_tensors="pt") for prompt, response in TEXTS]
    assert all(row["input_ids"][0].tolist().count(tokenizer.bos_token_id) == 1 for row in rows)
    assert scores(load("classifier", model=str(tmp_path))(REQUESTS)) == approx(
        [model(**row).logits.item() for row in rows], abs=1e-3
    )


def test_a_model_without_a_trained_head_is_refused():
    with pytest.raises(JudgelakeError, match="random scores"):
        load("classifier", model=BASE)


def tiny_classifier(folder, **config):
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForSequenceClassification(
        transformers.LlamaConfig(vocab_size=len(tokenizer), num_labels=1, **sizes, **config)
    )
    tokenizer.save_pretrained(folder)
    return model.eval(), tokenizer


def test_a_head_of_its_own_is_never_dropped(tmp_path):
    model, _ = tiny_classifier(tmp_path)
    model.gate = torch.nn.Linear(16, 5)
    model.save_pretrained(tmp_path)
    with pytest.raises(JudgelakeError, match=r"does not use, such as gate\."):
        load("classifier", model=str(tmp_path))
    model, _ = tiny_classifier(tmp_path, auto_map={"AutoModelForSequenceClassification": "own.Model"})
    model.save_pretrained(tmp_path)
    with pytest.raises(JudgelakeError, match="trust_remote_code"):
        load("classifier", model=str(tmp_path))


def test_a_reward_model_gets_each_turn_in_its_role(tmp_path):
    model, tokenizer = tiny_classifier(tmp_path)
    model.save_pretrained(tmp_path)
    said = [("system", "Be brief."), ("user", "A tree?"), ("assistant", "Elm"), ("user", "More?"), ("assistant", "Oak")]
    prompt = flattened([Turn(role, Content([Text(text)])) for role, text in said[:-1]])
    ids = tokenizer.apply_chat_template([{"role": r, "content": text} for r, text in said], return_tensors="pt")
    replies = load("classifier", model=str(tmp_path))([JudgeInput("pointwise", prompt, (Content([Text("Oak")]),))])
    assert scores(replies) == approx([model(**ids).logits.item()], abs=1e-5)


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        (ImportError("Qwen2VLVideoProcessor requires the Torchvision library"), "pip install torch torchvision"),
        (RuntimeError("CUDA out of memory"), "bfloat16"),
    ],
)
def test_a_model_that_cannot_load_says_what_to_do(error, cure):
    class Failing(KINDS["classifier"]):
        def load(self):
            raise error

    with pytest.raises(JudgelakeError, match=cure):
        Failing(kind="classifier", model="m").open(Site())


def summed_log_probability(model, prompt_ids, response_ids):
    labels = torch.tensor([[-100] * len(prompt_ids) + response_ids])
    return -model(input_ids=torch.tensor([prompt_ids + response_ids]), labels=labels).loss.item() * len(response_ids)


def test_dpo_rewards(tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
    policy, reference = (transformers.AutoModelForCausalLM.from_pretrained(BASE).eval() for _ in range(2))
    reference.transformer.ln_f.weight *= 0.9
    reference.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    rows = [
        (tokenizer.encode(prompt + "\n"), [*tokenizer.encode(response), tokenizer.eos_token_id])
        for prompt, response in TEXTS
    ]
    own, base = ([summed_log_probability(model, *row) for row in rows] for model in (policy, reference))
    assert scores(load("dpo", model=BASE, reference=str(tmp_path))(REQUESTS)) == approx(
        [a - b for a, b in zip(own, base, strict=True)], abs=1e-3
    )
    assert scores(load("dpo", model=BASE)(REQUESTS)) == approx(
        [total / len(row[1]) for total, row in zip(own, rows, strict=True)], abs=1e-3
    )

    chat = load("dpo", model=CHAT, reduction="norm", max_length=48)
    together = chat(REQUESTS)
    assert scores(together) == approx([scores(chat([request]))[0] for request in REQUESTS], abs=1e-3)
    long = JudgeInput("pointwise", Content([Text("word " * 99)]), REQUESTS[0].responses)
    assert not together[0].input_truncated and (chat([long])[0].input_truncated, chat([long])[0].input_tokens) == (
        True,
        48,
    )


def test_the_vision_language_model_matches_a_plain_forward_pass():
    judge = load(**BUILT_IN["smolvlm"])
    processor, model = judge._processor, judge._model
    encoded = []
    model.model.vision_model.register_forward_hook(lambda *_: encoded.append(1))
    compared = Content([Text("Which is red? A:"), RED, Text("B:"), BLUE, Text("Answer A or B.")])
    asked = [
        Content([RED, Text(f"Is this picture {colour}? It says <image>. Answer yes or no.")])
        for colour in ("red", "blue")
    ]
    verdict, *answers = (
        json.loads(r.text)
        for r in judge([JudgeInput("pairwise", compared), *(JudgeInput("pointwise", a) for a in asked)])
    )
    assert len(encoded) == 2 and answers[0]["score"] > answers[1]["score"]

    content = [{"type": "text", "text": p.text} if isinstance(p, Text) else {"type": "image"} for p in compared]
    text = processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    inputs = processor(text=text, images=[RED.open(), BLUE.open()], do_image_splitting=False, return_tensors="pt")
    chances = model(**inputs).logits[0, -1].softmax(-1)
    a, b = (
        sum(chances[processor.tokenizer.encode(space + letter)[0]].item() for space in ("", " ")) for letter in "AB"
    )
    assert (verdict["better_response"], verdict["confidence"]) == (
        "A" if a > b else "B",
        approx(max(a, b) / (a + b), abs=1e-3),
    )

    writer = load(**BUILT_IN["smolvlm"], read="reply", max_tokens=2)
    [reply] = writer([JudgeInput("pairwise", Content([Text("Describe a cat at length.")]))])
    assert (reply.outcome, reply.output_tokens) == ("truncated", 2)
