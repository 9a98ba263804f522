"""ROVER (Fiscus, 1997): the readers vote on each word, each with its calibrated confidence.

The grammar has already said which word of a name is which, so the words need no aligning.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from census.names import Name
from census.reading.decoder import Candidate, probabilities
from census.reading.evidence import Opinion

SLOTS = ("surname", "title", "given_name", "middle_name", "suffix")
VOTE_POWER = 2.0
UNHEARD = 3e-3  # the chance that a reader gives to a word that is not among its readings


def vote_signals(opinion: Opinion) -> list[float]:
    """What a reader's confidence is calibrated on."""
    chance, misfit = opinion.certainty, max(-opinion.candidates[0].fit, 0)
    return [math.log((chance + 1e-4) / (1 - chance + 1e-4)), math.log1p(misfit), 1]


def combine(opinions: Sequence[Opinion], votes: Mapping[str, list[float]]) -> list[Candidate]:
    """`votes` holds each reader's weights for `vote_signals`; without them, readers are equal."""
    voters = [opinion for opinion in opinions if opinion.candidates]
    if len(voters) < 2:
        return [replace(candidate) for voter in voters for candidate in voter.candidates]
    strengths = [_confidence(voter, votes.get(voter.reader)) ** VOTE_POWER for voter in voters]
    ballots = [
        (s / sum(strengths), _ballot(voter)) for s, voter in zip(strengths, voters, strict=True)
    ]

    def support(word: tuple[str, str]) -> float:
        return sum(share * math.log(ballot.get(word, 0) + UNHEARD) for share, ballot in ballots)

    # The last reader is the strongest, so its account of a shared reading is kept.
    pooled = {_key(c): c for voter in voters for c in voter.candidates}
    if (leader := voters[-1].candidates[0]).parts:
        words = {word for _, ballot in ballots for word in ballot}
        winners = (max(sorted(w for w in words if w[0] == slot), key=support) for slot in SLOTS)
        parts = {slot: text for slot, text in winners if text}
        composite = replace(leader, value=str(Name(**parts)), parts=parts)
        if parts:
            pooled.setdefault(_key(composite), composite)
    combined = [replace(c, score=sum(map(support, _words(c)))) for c in pooled.values()]
    return sorted(combined, key=lambda candidate: -candidate.score)


def _confidence(opinion: Opinion, weights: list[float] | None) -> float:
    score = sum(w * s for w, s in zip(weights or (0, 0, 0), vote_signals(opinion), strict=True))
    return 1 / (1 + math.exp(-max(score, -30)))


def _key(candidate: Candidate) -> str:
    surname, comma, rest = candidate.value.lower().partition(",")
    return surname.replace(" ", "") + comma + rest


def _words(candidate: Candidate) -> list[tuple[str, str]]:
    return [(slot, candidate.parts.get(slot, "")) for slot in SLOTS] + [
        ("value", "name" if candidate.parts else _key(candidate))
    ]


def _ballot(opinion: Opinion) -> dict[tuple[str, str], float]:
    ballot: dict[tuple[str, str], float] = defaultdict(float)
    for candidate, chance in zip(
        opinion.candidates, probabilities(opinion.candidates), strict=True
    ):
        for word in _words(candidate):
            ballot[word] += chance
    return ballot
