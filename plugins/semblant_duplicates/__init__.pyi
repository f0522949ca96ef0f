from .comparer import Comparer as Comparer
from .comparer import Likeness as Likeness
from .report import Copy as Copy
from .report import Duplicates as Duplicates
from .report import Moves as Moves
