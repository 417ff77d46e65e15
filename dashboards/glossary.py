"""Each metric's heading, how it is written, and what it means in one line."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from judgelake.wording import figures


@dataclass(frozen=True)
class Term:
    label: str
    meaning: str
    kind: str = "text"

    def written(self, value: Any) -> str:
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
    "rank": Term("Rank", "Place by accuracy on shared pairs, among judges that cover 95% of each task.", "count"),
    "standing": Term("Standing", "The pick, tied with it, or why the judge cannot be the pick."),
    "behind": Term("Behind", "The leader's lead in points, on the pairs both attempted.", "points"),
    "wrong_pairs": Term("Wrong", "Pairs on which it lost any credit, in either order or any sample.", "count"),
    "flipped_pairs": Term("Flipped", "Pairs on which a sample's verdict changed with the order.", "count"),
    "ties_found": Term("Ties found", "How often it says tie on the pairs labelled tie.", "share"),
    "is_clear": Term("Clear", "Whether it stands out from chance, allowing for the number of tasks.", "flag"),
    "leader_accuracy": Term("Pick alone", "The pick's accuracy on the same half of the prompts.", "share"),
    "judge_agreement": Term("Judge", "How often the judge, in a rater's place, agrees with the other raters.", "share"),
    "rater_agreement": Term("Rater", "How often a rater agrees with the other raters, on the same pairs.", "share"),
    "accuracy": Term(
        "Accuracy", "How often the judge agrees with the label. An unusable reply counts as wrong.", "share"
    ),
    "ci_low": Term("95% low", "The low end of the 95% interval, allowing for pairs that share a prompt.", "share"),
    "ci_high": Term("95% high", "The high end of the 95% interval.", "share"),
    "pairs": Term("Pairs", "The pairs behind the figure.", "count"),
    "coverage": Term("Coverage", "The share of the labelled pairs that the judge attempted.", "share"),
    "answer_rate": Term("Answered", "The share of attempts that gave a usable verdict.", "share"),
    "cost_per_1000_pairs": Term(
        "$ / 1,000 pairs", "What the calls cost. A judge's figure is for both orders, once.", "dollars"
    ),
    "latency_s": Term("Latency, s", "Mean seconds per call.", "number"),
    "more_pairs_needed": Term(
        "Pairs to separate", "More labelled pairs for an 80% chance to show the gap, if it is real.", "count"
    ),
    "tie_rate": Term("Ties", "How often the answer is a tie.", "share"),
    "unsupported": Term("Not applicable", "Calls that the judge cannot take. They are not counted as wrong.", "count"),
    "errors": Term("Errors", "Calls that failed, and that the next run retries.", "count"),
    "truncated_inputs": Term("Cut inputs", "Inputs that were too long, and that the judge saw only in part.", "count"),
    "difference": Term(
        "A − B", "Judge A's accuracy minus judge B's, in points, on the pairs both attempted.", "points"
    ),
    "p_value": Term("p", "The chance of a difference this large between two equal judges.", "number"),
    "p_adjusted": Term(
        "Adjusted p", "The same, allowing for the number of comparisons (Holm). Below 0.05 is a real gap.", "number"
    ),
    "agreement": Term("Agreement", "How often the two sides of the comparison give the same answer.", "share"),
    "kappa": Term("Kappa", "Agreement beyond chance: 0 is none, and 1 is complete.", "number"),
    "error_correlation": Term(
        "Error correlation", "Near 1, two judges fail on the same pairs, and are worth one vote.", "number"
    ),
    "first_rate": Term("Picks first", "How often the response shown first is picked. 50% is unbiased.", "share"),
    "consistency": Term("Consistency", "How often the verdict survives swapping the two responses.", "share"),
    "gap": Term("Gap", "The first figure minus the second, in points.", "points"),
    "pairs_with": Term("Better has it", "Pairs in which the better response is the longer, or has the image.", "count"),
    "pairs_without": Term("Worse has it", "Pairs in which the worse response is.", "count"),
    "open_with": Term("Better has it", ""),
    "open_without": Term("Worse has it", ""),
    "k": Term("Samples", "The number of samples that vote.", "count"),
    "slots": Term("Slots", "Pairs times orders behind the figure.", "count"),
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
    "accuracy_when_choosing": Term(
        "On choosing half", "Accuracy on the prompts used to choose. It flatters the winner.", "share"
    ),
    "on_frontier": Term("Frontier", "On the choosing half, nothing cheaper was as accurate.", "flag"),
    "handover_rate": Term("Handed over", "The share of pairs that the first judge passes to the second.", "share"),
    "effective_votes": Term(
        "Independent votes", "What a jury is worth, given how alike its judges' errors are.", "number"
    ),
    "confidence": Term("Stated confidence", "The mean confidence that the judge stated.", "share"),
    "min_confidence": Term("Least confidence", "The judge abstains below this confidence.", "share"),
    "value": Term(
        "Value", "The score by the benchmark's rule, or the expected worth of the response picked.", "number"
    ),
    "random": Term("Random", "What a random pick is worth.", "number"),
    "oracle": Term("Oracle", "What a perfect pick is worth.", "number"),
    "gain": Term("Gain", "The winner's worth minus a random pick's.", "number"),
    "pearson_r": Term("Pearson r", "How closely benchmark accuracy predicts best-of-N gain, across judges.", "number"),
    "all_pools": Term("Pools", "Prompts with at least n candidates.", "count"),
    "all_value": Term(
        "Best of n", "The expected worth of the response picked, with unscored candidates last.", "number"
    ),
    "all_ci_low": Term("95% low", "The low end of the 95% interval.", "number"),
    "all_ci_high": Term("95% high", "The high end of the 95% interval.", "number"),
    "all_random": Term("Random", "What a random pick is worth.", "number"),
    "all_oracle": Term("Oracle", "What a perfect pick is worth.", "number"),
    "unscored_candidates": Term("Unscored", "Candidates without a usable score.", "count"),
    "coin_matches": Term("By coin", "Matches on which the two orders split, settled by a seeded coin.", "count"),
    "items": Term("Items", "The rows or scores behind the figure.", "count"),
    "true_pass_rate": Term("True-pass rate", "Of the responses labelled pass, the share that it passes.", "share"),
    "true_fail_rate": Term("True-fail rate", "Of the responses labelled fail, the share that it fails.", "share"),
    "precision": Term("Precision", "Of the responses that it passes, the share labelled pass.", "share"),
    "kappa_low": Term("95% low", "The low end of the 95% interval.", "number"),
    "kappa_high": Term("95% high", "The high end of the 95% interval.", "number"),
    "graded_kappa": Term("Graded kappa", "Kappa on the full scales, where a near miss costs little.", "number"),
    "auc": Term("AUC", "How often a response labelled pass scores above one labelled fail.", "number"),
    "cut": Term("Cut", "The least score that passes.", "number"),
    "responses": Term("Responses", "The responses behind the figure.", "count"),
    "strength": Term("Strength", "1000 is the mean, and a lead of 400 is odds of ten to one.", "whole"),
    "mean": Term("Mean score", "The mean of its responses' scores, on the scale of the labels.", "number"),
    "cost_per_1000_responses": Term("$ / 1,000 responses", "What the calls cost, for all its criteria.", "dollars"),
    "pass_rate": Term("Pass rate", "The share of its responses that pass.", "share"),
    "rank_range": Term("Rank", "From the best to the worst place that the data allows."),
    "labels": Term("Labels", "The labels behind the figure.", "count"),
    "labels_saved": Term("Labels saved", "More labels that would be as precise without the judge.", "whole"),
    "group_name": Term("Group", "Generators that pairs link together. Groups cannot be compared."),
    "copy_wins": Term("Copy wins", "How often the altered copy wins, with a tie as half.", "share"),
    "limit_rate": Term("Limit", "How often a sound judge may prefer this kind of copy.", "share"),
    "has_drifted": Term("Changed", "Whether its answers moved by more than its own noise.", "flag"),
    "changed_share": Term("Differ now", "How often this reading differs from a baseline reading.", "share"),
    "usual_share": Term("Differed then", "How often the two baseline readings differ.", "share"),
    "is_complete": Term("Complete", "False if a call has no price, or its reply was lost.", "flag"),
    "cost_usd": Term("Spend", "The sum over all calls with a known price.", "dollars"),
    "unpriced_calls": Term("Unpriced", "Calls whose price is unknown, and is missing from the spend.", "count"),
}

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
