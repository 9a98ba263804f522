"""ROVER (Fiscus, 1997): the readers vote on each word, each with its calibrated confidence.

The grammar has already said which word of a name is which, so the words need no aligning.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from census.names import Name
from census.reading.decoder import Candidate, log_odds
from census.reading.evidence import Opinion

SLOTS = ("surname", "title", "given_name", "middle_name", "suffix")
VOTE_POWER = 2.0

Word = tuple[str, str]  # a slot, and what stands in it


def vote_signals(opinion: Opinion) -> list[float]:
    """What a reader's confidence is calibrated on."""
    chance, misfit = opinion.chances[0], max(-opinion.candidates[0].fit, 0)
    return [log_odds(chance), math.log1p(misfit), 1]


def combine(
    opinions: Sequence[Opinion], votes: Mapping[str, list[float]], unheard: float
) -> list[Candidate]:
    """`votes` holds each reader's weights for `vote_signals`; without them, readers are equal.

    `unheard` is the chance that a reader gives to a word that is not among its readings.
    """
    voters = [opinion for opinion in opinions if opinion.candidates]
    if len(voters) < 2:
        return voters[0].candidates.copy() if voters else []
    names = any(candidate.parts for candidate in voters[-1].candidates)
    strengths = [_confidence(voter, votes.get(voter.reader)) ** VOTE_POWER for voter in voters]
    support: dict[Word, float] = defaultdict(float)
    pooled: dict[tuple[Word, ...], Candidate] = {}
    for voter, strength in zip(voters, strengths, strict=True):
        ballot: dict[Word, float] = defaultdict(float)
        for candidate, chance in zip(voter.candidates, voter.chances, strict=True):
            words = (
                _name_words(candidate.parts) if names else (("", candidate.value.replace(" ", "")),)
            )
            pooled[words] = candidate  # the last reader is the strongest, so its account is kept
            for word in words:
                ballot[word] += chance
        share = strength / sum(strengths)
        for word, chance in ballot.items():
            support[word] += share * math.log1p(chance / unheard)
    if names:
        _add_composite(pooled, support, voters[-1].candidates[0])
    combined = [c.scored(sum(map(support.__getitem__, words))) for words, c in pooled.items()]
    return sorted(combined, key=lambda candidate: -candidate.score)


def _confidence(opinion: Opinion, weights: list[float] | None) -> float:
    score = sum(w * s for w, s in zip(weights or (0, 0, 0), vote_signals(opinion), strict=True))
    return 1 / (1 + math.exp(-max(score, -30)))


def _name_words(parts: Mapping[str, str]) -> tuple[Word, ...]:
    return tuple([(slot, parts.get(slot, "")) for slot in SLOTS])


def _add_composite(
    pooled: dict[tuple[Word, ...], Candidate], support: Mapping[Word, float], leader: Candidate
) -> None:
    """The name of each slot's winner, which no reader need have given."""
    winners = dict(sorted(support, key=support.__getitem__))
    parts = {slot: text for slot, text in winners.items() if text}
    value = str(Name(**parts))
    if parts and all(candidate.value != value for candidate in pooled.values()):
        pooled[_name_words(parts)] = Candidate(
            value, parts, leader.listed, leader.fit, leader.prior, 0
        )
