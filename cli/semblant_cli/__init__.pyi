from .formats import PATH_FORMATS as PATH_FORMATS
from .formats import paths as paths
from .terminal import complain as complain
