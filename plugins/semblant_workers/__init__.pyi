from .pickling import pickled as pickled
from .pool import extract_all as extract_all
