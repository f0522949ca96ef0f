from .boxes import LabelledBox as LabelledBox
from .boxes import read_boxes as read_boxes
from .boxes import read_labels as read_labels
from .boxes import write_boxes as write_boxes
from .formats import FORMATS as FORMATS
from .origins import listed_splits as listed_splits
