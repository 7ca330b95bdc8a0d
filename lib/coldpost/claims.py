"""What the papers claim, in this project's words. The notebooks compute the verdicts."""

from typing import NamedTuple


class Claim(NamedTuple):
    paper: str
    where: str
    claim: str


_FIGURE = "Figure {}, from its caption and the text only"

_LBZ = {
    "L1": ("(6)–(9)", "With the prior and the directions as given, the fit stays non-trivial as d grows."),
    "L2": ("(10)–(13), §3.2", "A likelihood at temperature T acts as a ridge of λ/T."),
    "L3": ("(17)", "The predictive variance, averaged over inputs, tends to S²."),
    "L4": ("(18)", "As the width grows, the risk tends to R_wide."),
    "L5": ("Theorem 1", "An infinitely wide, unregularised model has more variance than test error."),
    "L6": ("(22)", "At temperature T the variance is T·S², with S² evaluated at the ridge λ/T."),
    "L7": ("Theorem 2", "An overparameterised model with a vanishing ridge is calibrated by some T★ below 1."),
    "L8": ("Theorem 3.1", "Under the threshold ρ★ the risk has one positive best ridge, at which T★ is 1."),
    "L9": ("Theorem 3.2", "Over the threshold ρ★ the best ridge is zero, and T★ is below 1."),
    "L10": ("Theorem 3, proof", "T★ undergoes a sharp change as ρ passes ρ★."),
    "L11": (_FIGURE.format(1), "Untempered, variance exceeds error when N > n, and the two are closer when N < n."),
    "L12": (_FIGURE.format(1), "Every width is calibrated by a T★ below 1, and wider models need a lower one."),
    "L13": ("§4.2", "At d = 200 the simulations lie close to the theory."),
    "L14": (_FIGURE.format(2), "At every width, T★ is below 1 when ρ = 5 and close to 1 when ρ = 0.2."),
    "L15": ("Abstract", "A cold posterior's intervals cover at nearer their nominal rate."),
    "L16": ("Theorem 2, proof", "Around T = 1, the variance falls as T rises."),
    "L17": ("§5", "More noise calls for a higher T★."),
}

CLAIMS = {id: Claim("LBZ", *entry) for id, entry in _LBZ.items()}
