"""What a study shows, as the page is sent it. JSON has no NaN, so that is sent as null."""

from pydantic import BaseModel, Field

from semblant_web import Item


class Agreement(BaseModel):
    subjects: list[str] = Field(description="The closest to the others' consensus come first.")
    measure: str = Field(description="kappa, Pearson's r, or the share of the same answers.")
    chance: float
    kappa: list[list[float | None]] = Field(description="The measure, whichever it is.")
    mean: float
    interval: tuple[float | None, float | None] = Field(description="95%, of the mean.")
    p: float | None = Field(description="How often random answers agree as well.")
    ceiling: tuple[float | None, float | None]
    with_consensus: list[float | None]
    outliers: list[str]
    groups: dict[str, float | None] | None = Field(description="The mean for each value of `by`.")
    between: float | None
    p_between: float | None
    absent: dict[str, str] = Field(description="Why a figure is null, by its name.")


class Step(BaseModel):
    subjects: int
    r: float | None = Field(description="Between the consensuses of two groups of so many.")
    low: float | None
    high: float | None
    projected: bool


class Settling(BaseModel):
    steps: list[Step]
    goal: float
    needed: int | None = Field(description="How many subjects reach the goal, if any number does.")
    absent: list[str] = Field(description="Why some figures are null.")


class Cluster(BaseModel):
    name: str | None = Field(description="What people called it.")
    items: list[Item]
    without_image: list[str]


class Consensus(BaseModel):
    groups: list[Cluster]
    kappa: float | None = Field(description="The mean agreement with the subjects.")
    by_subject: dict[str, float | None]


class Ranked(BaseModel):
    view: str
    criterion: str
    measure: str = Field(description="What ranks the views, and `low`, `high` and `p` are of.")
    low: float | None = Field(description="With `high`, a 95% interval.")
    high: float | None
    p: float | None = Field(description="Against the best view.")
    kappa: float | None = None
    people: float | None = Field(default=None, description="Kappa between the subjects.")
    accuracy: float | None = Field(default=None, description="The share of triplets obeyed.")
    majority: float | None = Field(default=None, description="The same, of their majorities.")
    r: float | None = Field(description="The correlation with people's distances.")
    spearman: float | None
    with_subjects: float | None = Field(default=None, description="The mean r with each rater.")
    of_ceiling: float | None = Field(
        description="Of the way from chance to the ceiling's lower bound."
    )
    trained: bool = Field(description="It was learned from this study, which flatters it.")
    absent: list[str] = Field(description="Why some figures are null.")


class Axis(BaseModel):
    share: float = Field(description="Of the spread between the images.")
    low: list[Item]
    high: list[Item]


class Explanation(BaseModel):
    shares: dict[str, float] = Field(description="Of each view that it was learned from.")
    axes: list[Axis]
