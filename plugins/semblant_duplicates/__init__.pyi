from .comparer import Comparer as Comparer
from .comparer import Frame as Frame
from .comparer import Likeness as Likeness
from .comparer import PictureFile as PictureFile
from .moves import Moves as Moves
from .report import Copy as Copy
from .report import Duplicates as Duplicates
