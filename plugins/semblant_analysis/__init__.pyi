from .classification.bayes_error import BayesErrors as BayesErrors
from .classification.classify import Posteriors as Posteriors
from .classification.doubts import Doubts as Doubts
from .clustering.result import Clustering as Clustering
from .mapper import Mapper as Mapper
from .mapping.result import Map as Map
from .outliers import Outliers as Outliers
from .vectors import Vectors as Vectors
