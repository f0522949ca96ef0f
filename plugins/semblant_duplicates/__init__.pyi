from .comparer import Comparer as Comparer
from .comparer import Likeness as Likeness
from .moves import Moves as Moves
from .report import Copy as Copy
from .report import Duplicates as Duplicates
