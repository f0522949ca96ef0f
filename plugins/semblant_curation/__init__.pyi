from .report import Finding as Finding
from .report import Findings as Findings
