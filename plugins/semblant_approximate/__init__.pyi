from .shortlister import Shortlister as Shortlister
from .shortlister import Shortlists as Shortlists
