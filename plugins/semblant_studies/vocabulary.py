"""The headings that people give the columns of their judgements."""

from typing import Literal

from semblant_studies.subjects import MARK
from semblant_tables import NOTES, headings, plain_heading

SUBJECT = headings(
    "subject",
    "participant",
    "user",
    "judge",
    "rater",
    "sorter",
    "respondent",
    "worker",
    "person",
    "assessor",
)
ITEM = headings(
    "item", "image", "card", "file", "picture", "photo", "stimulus", "path", "object", "product"
)
GROUP = headings("group", "category", "pile", "cluster", "stack", "bin", "class")

_NUMBERED = ("item", "image", "stimulus", "stim", "file", "picture", "photo", "word", "option", "")
PAIRS = [
    *((noun + a, noun + b) for noun in _NUMBERED for a, b in ("12", "ab") if noun or a == "a"),
    *(("item", "other"), ("first", "second"), ("left", "right"), ("from", "to"), ("1", "2")),
]
TRIPLES = [tuple(noun + end for end in ends) for noun in _NUMBERED for ends in ("123", "abc")]
RATINGS: dict[str, Literal["similarities", "dissimilarities"] | None] = {
    "dissimilarity": "dissimilarities",
    "distance": "dissimilarities",
    "similarity": "similarities",
    **dict.fromkeys(("rating", "score", "value")),
}

ANCHOR = ("anchor", "reference", "target", "query", "head", *ITEM)
CHOICE = ("chosen", "choice", "answer", "response", "selected", "selection")
"""Of two options the nearer one, and of three the odd one."""
NEAR = ("near", "nearer", "closer", "positive", "similar", "winner", *CHOICE)
FAR = ("far", "farther", "further", "negative", "dissimilar", "loser", "rejected")
POSITION = ("position", "pos")
ODD = tuple(
    noun + end
    for end in ("", "item", *POSITION, "index", "idx")
    for noun in ("odd", "oddone", "oddoneout", "outlier")
)
ATTRIBUTES = ("age", "agegroup", "gender", "sex", "condition")
"""In a grid, where they could also be items."""
COUNT = (
    *("count", "counts", "votes", "vote", "weight", "frequency", "freq", "times", "n"),
    *(
        form.format(noun)
        for noun in ("vote", "answer", "response", "judgement", "judgment")
        for form in ("n{}s", "num{}s", "numberof{}s", "{}count")
    ),
)

TASK = (
    *("trialtype", "task", "phase", "block", "blocktype", "part", "stage", "type", "condition"),
    *(
        "trialpart",
        "testpart",
        "trialid",
        "trialname",
        "trialtag",
        "taskpart",
        "tasktype",
        "screen",
    ),
)
"""The columns that say which part of an experiment a row is from."""
OF_EXPORTS = ("trialtype", "trialindex", "expname", "psychopyversion", "participation", "stim1name")

KNOWN = (
    *(*SUBJECT, *ITEM, *GROUP, *RATINGS, *ANCHOR, *NEAR, *FAR, *ODD, "other", "responseid"),
    *(heading for options in (*PAIRS, *TRIPLES) for heading in options if len(heading) > 1),
    *(f"votes{option}" for option in "abc123"),
)
_TAKEN = {*KNOWN, *COUNT, *NOTES, *(h for headings in (*PAIRS, *TRIPLES) for h in headings)}


def heading_of(attribute: str) -> str:
    """The heading under which an import takes a column for this attribute."""
    is_taken = plain_heading(attribute) in _TAKEN or attribute.casefold().startswith(MARK)
    return MARK * is_taken + attribute
