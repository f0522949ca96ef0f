from .scheduler import Scheduler as Scheduler
from .scheduler import Workers as Workers
from .scheduler import workers_at as workers_at
from .shards import Shards as Shards
