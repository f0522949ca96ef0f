from .regions import region_tokens as region_tokens
from .regions import unit as unit
from .regions import whitened_regions as whitened_regions
from .rerankers import projection as projection
