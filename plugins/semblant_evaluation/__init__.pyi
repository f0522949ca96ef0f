from .report import Evaluation as Evaluation
from .study_report import StudyEvaluation as StudyEvaluation
from .tuning.report import Tuning as Tuning
