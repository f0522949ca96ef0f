# For type checkers and editors only: what the plugins that come with Semblant add to it.
# A name goes here as `from semblant_x import Name as Name`, and then into `__init__.pyi`.
# A method goes into its class as `name = module.function`.

import semblant_tracing
from semblant_approximate import Shortlister as Shortlister
from semblant_tracing import Match as Match
from semblant_tracing import Matches as Matches
from semblant_tracing import Tracer as Tracer

class SearchableMembers:
    trace = semblant_tracing.trace

class CollectionMembers: ...
