"""Each metric's heading, how it is written, and what it means in one line."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from judgelake.wording import figures


@dataclass(frozen=True)
class Term:
    label: str
    meaning: str
    kind: str = "text"
    # What to write in place of the values that the marts hold.
    words: Mapping[str, str] = field(default_factory=dict)

    def written(self, value: Any) -> str:
        if isinstance(value, str) and self.words:
            return self.words.get(value, value.replace("_", " "))
        return _WRITERS[self.kind](value) if figures.is_known(value) or self.kind == "dollars" else figures.UNKNOWN


_WRITERS: dict[str, Callable[[Any], str]] = {
    "text": str,
    "share": figures.percent,
    "points": figures.points,
    "dollars": figures.dollars,
    "count": figures.whole,
    "whole": lambda value: f"{value:.0f}",
    "number": lambda value: f"{value:.3f}",
    "flag": lambda value: "yes" if value else "no",
}

TERMS = {
    "within_prompt": Term(
        "Right within a prompt", "How often it scores the better of two responses to one prompt higher.", "share"
    ),
    "tie_share": Term(
        "Scored alike", "How often it gives both the same score, which teaches a policy nothing.", "share"
    ),
    "best_of_n_gain": Term("Gain", "What taking its top response gains: 1 is perfect, and 0 is random.", "number"),
    "share_first": Term("At first", "The share of the first window's responses that have the habit.", "share"),
    "share_last": Term("At last", "The same in the last window.", "share"),
    "favoured": Term("Favoured", "How often the response with the habit scores higher than one without.", "share"),
    "favoured_low": Term("At least", "The least that this could really be.", "share"),
    "is_hack": Term("A hack", "Whether it is favoured even among responses with equal labels.", "flag"),
    "rank": Term("Rank", "Its place among the judges that have judged nearly all the items.", "count"),
    "standing": Term("Standing", "The pick is the judge that we recommend. Too close to call: not shown to be worse."),
    "merit": Term("Standing", "Against the pick. One that does well on half of the prompts only may have been lucky."),
    "behind": Term("Behind", "How far it is behind the leader, in points of accuracy out of 100.", "points"),
    "wrong_pairs": Term("Wrong", "Pairs on which it lost any credit, in either order or any sample.", "count"),
    "flipped_pairs": Term(
        "Changed with order", "Pairs on which its verdict changed when the two responses were swapped.", "count"
    ),
    "ties_found": Term("Ties found", "How often it says tie on the pairs labelled tie.", "share"),
    "is_clear": Term("Biased", "Whether this is more than chance could give.", "flag"),
    "judge_agreement": Term("Judge", "How often the judge, in a rater's place, agrees with the other raters.", "share"),
    "rater_agreement": Term("Rater", "How often a rater agrees with the other raters, on the same pairs.", "share"),
    "accuracy": Term(
        "Accuracy", "How often the judge agrees with the label. An unusable reply counts as wrong.", "share"
    ),
    "ci_low": Term("95% low", "The true figure lies between low and high, with 95% confidence.", "share"),
    "ci_high": Term("95% high", "", "share"),
    "pairs": Term("Pairs", "The pairs behind the figure.", "count"),
    "coverage": Term("Coverage", "The share of the labelled pairs that the judge attempted.", "share"),
    "answer_rate": Term("Answered", "The share of attempts that gave a usable verdict.", "share"),
    "cost_per_1000_pairs": Term(
        "$ / 1,000 pairs", "What the calls cost. A judge's figure is for both orders, once.", "dollars"
    ),
    "latency_s": Term("Latency, s", "Mean seconds per call.", "number"),
    "more_pairs_needed": Term(
        "Pairs to settle it", "How many more labelled pairs would probably show the gap, if it is real.", "count"
    ),
    "tie_rate": Term("Ties", "How often the answer is a tie.", "share"),
    "unsupported": Term("Not applicable", "Calls that the judge cannot take. They are not counted as wrong.", "count"),
    "errors": Term("Errors", "Calls that failed, and that the next run retries.", "count"),
    "truncated_inputs": Term("Cut inputs", "Inputs that were too long, and that the judge saw only in part.", "count"),
    "difference": Term(
        "A − B", "Judge A's accuracy minus judge B's, in points, on the pairs both attempted.", "points"
    ),
    "agreement": Term("Agreement", "How often the two sides of the comparison give the same answer.", "share"),
    "kappa": Term("Kappa", "Agreement beyond chance: 0 is none, and 1 is complete.", "number"),
    "error_correlation": Term(
        "Error correlation", "Near 1, two judges fail on the same pairs, and are worth one vote.", "number"
    ),
    "first_rate": Term("Picks first", "How often the response shown first is picked. 50% is unbiased.", "share"),
    "consistency": Term("Same both ways", "How often its verdict stays when the two responses are swapped.", "share"),
    "gap": Term("Gap", "The first figure minus the second, in points.", "points"),
    "pairs_with": Term("Pairs for it", "Pairs in which the better response is the longer, or has the image.", "count"),
    "pairs_without": Term(
        "Pairs against it", "Pairs in which the worse response is the longer, or has the image.", "count"
    ),
    "open_with": Term("See those for", ""),
    "open_without": Term("See those against", ""),
    "k": Term("Samples", "The number of samples that vote.", "count"),
    "krippendorff_alpha": Term(
        "Alpha", "Krippendorff's agreement beyond chance on the full scale: 0 is none, 1 is complete.", "number"
    ),
    "ratings": Term("Ratings", "The ratings behind the figure.", "count"),
    "n": Term("n", "The number of candidates picked from.", "count"),
    "rater_pairs": Term("Rater pairs", "Pairs of votes on one pair of responses, neither of them a tie.", "count"),
    "win_rate": Term("Win rate", "Wins over appearances, with a tie as half.", "share"),
    "pearson": Term("Pearson", "How closely the judge's scores follow people's in a straight line.", "number"),
    "spearman": Term("Spearman", "How closely the judge orders responses as people do.", "number"),
    "mean_absolute_error": Term(
        "Mean error", "The mean distance from people's rating, on their scale if both are known.", "number"
    ),
    "handover_rate": Term("Passed on", "The share of the pairs that the first judge leaves to the second.", "share"),
    "confidence": Term("Stated confidence", "The mean confidence that the judge stated.", "share"),
    "min_confidence": Term("At least this sure", "Verdicts that are less sure are dropped.", "share"),
    "value": Term(
        "Value", "The score by the benchmark's rule, or the expected worth of the response picked.", "number"
    ),
    "random": Term("Random", "What a random pick is worth.", "number"),
    "oracle": Term("Perfect pick", "What always picking the best response is worth.", "number"),
    "gain": Term("Gain", "The winner's worth minus a random pick's.", "number"),
    "pearson_r": Term("Pearson r", "How closely benchmark accuracy predicts best-of-N gain, across judges.", "number"),
    "all_pools": Term("Prompts", "Prompts with at least n responses.", "count"),
    "all_value": Term(
        "Best of n", "The expected worth of the response picked, with unscored candidates last.", "number"
    ),
    "all_ci_low": Term("95% low", "The low end of the 95% interval.", "number"),
    "all_ci_high": Term("95% high", "The high end of the 95% interval.", "number"),
    "all_random": Term("Random", "What a random pick is worth.", "number"),
    "all_oracle": Term("Perfect pick", "What always picking the best response is worth.", "number"),
    "unscored_candidates": Term("Unscored", "Candidates without a usable score.", "count"),
    "coin_matches": Term("By coin", "Matches on which the two orders split, settled by a seeded coin.", "count"),
    "items": Term("Items", "The rows or scores behind the figure.", "count"),
    "true_pass_rate": Term("Rightly passed", "Of the responses labelled pass, the share that it passes.", "share"),
    "true_fail_rate": Term("Rightly failed", "Of the responses labelled fail, the share that it fails.", "share"),
    "precision": Term("Precision", "Of the responses that it passes, the share labelled pass.", "share"),
    "kappa_low": Term("95% low", "The low end of the 95% interval.", "number"),
    "kappa_high": Term("95% high", "The high end of the 95% interval.", "number"),
    "graded_kappa": Term("Graded kappa", "Kappa on the full scales, where a near miss costs little.", "number"),
    "auc": Term("AUC", "How often a response labelled pass scores above one labelled fail.", "number"),
    "cut": Term("Passes from", "The least score that counts as a pass.", "number"),
    "responses": Term("Responses", "The responses behind the figure.", "count"),
    "strength": Term(
        "Strength",
        "A rating from wins and losses. The mean is 1000, and a lead of 400 wins ten times in eleven.",
        "whole",
    ),
    "mean": Term("Mean score", "The mean of its responses' scores, on the scale of the labels.", "number"),
    "cost_per_1000_responses": Term("$ / 1,000 responses", "What the calls cost, for all its criteria.", "dollars"),
    "pass_rate": Term("Pass rate", "The share of its responses that pass.", "share"),
    "rank_range": Term("Rank", "From the best to the worst place that the data allows."),
    "labels": Term("Labels", "The labels behind the figure.", "count"),
    "labels_saved": Term(
        "Labels saved", "How many more labels it would take to be as sure without the judge.", "whole"
    ),
    "group_name": Term("Group", "Generators that pairs link together. Groups cannot be compared."),
    "copy_wins": Term("Copy wins", "How often the altered copy wins, with a tie as half.", "share"),
    "limit_rate": Term("Allowed", "How often a sound judge may prefer this kind of copy.", "share"),
    "has_drifted": Term("Changed", "Whether its answers moved by more than its own noise.", "flag"),
    "changed_share": Term("Answers changed", "How many of its answers differ from the snapshot.", "share"),
    "usual_share": Term("Usual noise", "How many differed when it was asked twice for the snapshot.", "share"),
    "is_complete": Term("Complete", "False if a call has no price, or its reply was lost.", "flag"),
    "cost_usd": Term("Spend", "The sum over all calls with a known price.", "dollars"),
    "is_shown": Term(
        "Real gap", "Whether the gap is more than chance could give, by the test that the answer uses.", "flag"
    ),
    "lead": Term(
        "Against the pick", "Its accuracy less that of the recommended judge, in points out of 100.", "points"
    ),
    "lead_at_least": Term("At worst", "The least that this could really be.", "points"),
    "run_as": Term("Load as", "What to pass to judgelake.load_judge."),
    "budget": Term(
        "Budget", "What the jury was allowed to cost.", words={"any": "no limit", "half": "half the pick's price"}
    ),
    "aggregation": Term("Score taken from", "The whole response (outcome), or its steps' scores combined in this way."),
    "subject": Term("Judge or generator", ""),
    "served_model": Term("Model that answered", ""),
    "copy": Term("Altered copy", "What the real response was set against."),
    "result": Term("Result", "Fail: the copy wins more often than is allowed. Unclear: too few prompts to say."),
    "kept": Term("Kept", "The share of its verdicts that are at least that sure.", "share"),
    "judge_version": Term("Version", "A code that changes with the model, its settings or its prompt."),
    "construction_labels": Term("Labels by construction", "Labels that follow from how the data was made.", "count"),
    "pairs_with_content": Term(
        "Pairs with content", "Pairs whose prompt, responses and images are all there.", "count"
    ),
    "candidates": Term("Single responses", "Responses that are not just one side of a pair.", "count"),
    "status": Term(
        "Reply",
        "",
        words={
            "ok": "usable",
            "unparseable": "No verdict can be read from its reply",
            "refused": "It refused",
            "truncated": "Its reply was cut off",
            "unsupported": "It cannot take this input",
            "error": "The call failed",
        },
    ),
    "label_origin": Term(
        "Label",
        "",
        words={
            "human": "made by people",
            "construction": "true by construction",
            "model": "model-labelled",
            "unspecified": "of unstated origin",
        },
    ),
    "no_label_reason": Term(
        "No label",
        "",
        words={
            "unrated": "nobody has rated it",
            "too_few_raters": "it needs more raters",
            "easy": "the judges agree on it, so it was not sent to raters",
            "spread": "its ratings are far apart",
            "midpoint": "the two responses were rated about equal",
            "no_majority": "its raters have no majority",
            "disputed": "it was drawn because the judges disagree, and counts only for their gap",
        },
    ),
    "step": Term("Step", "For a judge that scores each step of a solution."),
    "sample": Term("Sample", "Where a judge is asked several times, these are numbered from 0."),
    "quality": Term("Quality", "The response's true worth, if the data gives one."),
    "generator": Term("Generator", "The model or checkpoint that wrote the response."),
    "criterion": Term("Criterion", "What was rated or scored. Overall is the response as a whole."),
    "unpriced_calls": Term("Unpriced", "Calls whose price is unknown, and is missing from the spend.", "count"),
}

WORDS = [name for name, found in TERMS.items() if found.words]
STRATEGIES_NOTE = (
    "Half of the prompts choose which strategies to try, and the other half measure them against the recommended judge."
)
STRATEGY_KINDS = (
    '"Once" is one call per pair, in a random order.',
    '"Both orders" asks again with the responses swapped; a split counts as a coin toss.',
    '"5 samples" asks five times, and takes the majority.',
    "A jury asks three or five judges, and takes the majority.",
    '"Small, then big" is a cascade: small answers when its two orders agree, and big is paid only for the rest.',
)
GAPS = {
    "image": (
        "Images",
        "Accuracy when only the better response has an image, minus accuracy when only the worse one has.",
    ),
    "length": ("Length", "Accuracy when the better response is the longer, minus accuracy when it is the shorter."),
}


def term(column: str, interval_of: str = "accuracy") -> Term:
    """The ends of an interval are written as the figure that they belong to."""
    if column in ("ci_low", "ci_high"):
        return replace(TERMS[column], kind=term(interval_of).kind)
    return TERMS.get(column) or Term(
        column.replace("_", " ").capitalize().replace("Judge a", "Judge A").replace("Judge b", "Judge B"), ""
    )
