from .report import Evaluation as Evaluation
from .tuning.report import Tuning as Tuning
