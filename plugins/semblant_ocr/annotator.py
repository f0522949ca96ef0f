"""The field `ocr`, from a page's own text or from a picture's pixels."""

import json
from dataclasses import dataclass
from typing import ClassVar, Literal

from semblant import Annotator, Picture, require_extra
from semblant_ocr import BOXES, FIELD

# A scan's own text is often no more than its scanner's stamp.
_FEW_WORDS = 10


@dataclass(frozen=True)
class Ocr(Annotator):
    """The words in a picture, line by line. Without `recognize`, only a document's own."""

    recognize: bool = True

    fields: ClassVar[dict[str, Literal["text"]]] = {FIELD: "text", BOXES: "text"}
    is_optional = True
    is_derived = True

    def __post_init__(self) -> None:
        if self.recognize:
            require_extra("ocr")

    @property
    def is_slow(self) -> bool:  # type: ignore[override]
        return self.recognize

    def annotate(self, picture: Picture) -> dict[str, object]:
        lines = json.loads(picture.image.info.get("text_layer", "[]"))
        if self.recognize and sum(map(len, lines)) < _FEW_WORDS:
            from semblant_ocr import recognition

            lines = max(lines, recognition.read(picture), key=lambda own: sum(map(len, own)))
        if not lines:
            return {}
        sides = picture.pixels.full_size * 2
        words = [
            [word, *(round(share * side) for share, side in zip(box, sides, strict=True))]
            for line in lines
            for word, *box in line
        ]
        text = "\n".join(" ".join(word for word, *_ in line) for line in lines)
        return {FIELD: text, BOXES: json.dumps(words, ensure_ascii=False, separators=(",", ":"))}
