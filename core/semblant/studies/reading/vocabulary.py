"""The headings that people give the columns of their judgements."""

from semblant.base.tables import headings
from semblant.studies.study import Kind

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
RATINGS: dict[str, Kind | None] = {
    "dissimilarity": "dissimilarities",
    "distance": "dissimilarities",
    "similarity": "similarities",
    **dict.fromkeys(("rating", "score", "value")),
}

ANCHOR = ("anchor", "reference", "target", "query", *ITEM)
NEAR = ("near", "nearer", "closer", "positive", "similar", "winner", "chosen", "choice", "answer")
FAR = ("far", "farther", "further", "negative", "dissimilar", "loser", "rejected")
ODD = ("odd", "oddoneout", "outlier")
COUNT = (
    *("count", "counts", "votes", "vote", "weight", "frequency", "freq", "times", "n"),
    *(
        form.format(noun)
        for noun in ("vote", "answer", "response", "judgement", "judgment")
        for form in ("n{}s", "num{}s", "numberof{}s", "{}count")
    ),
)

KNOWN = (
    *(*SUBJECT, *ITEM, *GROUP, *RATINGS, *ANCHOR, *NEAR, *FAR, *ODD, "other", "responseid"),
    *(heading for pair in PAIRS for heading in pair if len(heading) > 1),
)
