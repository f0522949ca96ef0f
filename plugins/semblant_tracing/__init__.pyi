from .matches import Match as Match
from .matches import Matches as Matches
from .tracing import Tracer as Tracer
from .tracing import trace as trace
