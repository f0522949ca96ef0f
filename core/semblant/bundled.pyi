# For type checkers and editors only: what the plugins that come with Semblant add to it.
# A name goes here as `from semblant_x import Name as Name`, and then into `__init__.pyi`.
# A method goes into its class as `name = module.function`.

from collections.abc import Sequence
from typing import TypedDict

import semblant_analysis.classification.bayes_error
import semblant_analysis.classification.classify
import semblant_analysis.classification.doubts
import semblant_analysis.clustering.cluster
import semblant_analysis.distances
import semblant_analysis.mapping.mapping
import semblant_analysis.outliers
import semblant_analysis.vectors
import semblant_contents.info
import semblant_contents.items
import semblant_contents.removal
import semblant_contents.supplied
import semblant_contents.tags
import semblant_curation.box_search
import semblant_curation.checking
import semblant_curation.review
import semblant_curation.sampling
import semblant_datasets.exporting
import semblant_datasets.importing
import semblant_drawing.copies
import semblant_drawing.hits
import semblant_duplicates.finding
import semblant_duplicates.returning
import semblant_evaluation.experiment
import semblant_evaluation.tuning.tuning
import semblant_folders.watching
import semblant_shards.splitting
import semblant_studies.evaluation.evaluate
import semblant_studies.learning.exchange
import semblant_studies.learning.explaining
import semblant_studies.learning.training
import semblant_tables.trec
import semblant_tracing
from semblant_analysis import BayesErrors as BayesErrors
from semblant_analysis import Clustering as Clustering
from semblant_analysis import Doubts as Doubts
from semblant_analysis import Map as Map
from semblant_analysis import Mapper as Mapper
from semblant_analysis import Outliers as Outliers
from semblant_analysis import Posteriors as Posteriors
from semblant_analysis import Vectors as Vectors
from semblant_approximate import Shortlister as Shortlister
from semblant_cli.commands import Inventory as Inventory
from semblant_contents import Fields as Fields
from semblant_contents import Info as Info
from semblant_contents import Items as Items
from semblant_contents import Records as Records
from semblant_curation import Finding as Finding
from semblant_curation import Findings as Findings
from semblant_drawing import Entry as Entry
from semblant_drawing import Gallery as Gallery
from semblant_duplicates import Comparer as Comparer
from semblant_duplicates import Copy as Copy
from semblant_duplicates import Duplicates as Duplicates
from semblant_duplicates import Likeness as Likeness
from semblant_duplicates import Moves as Moves
from semblant_duplicates.verdicts import Verdicts
from semblant_evaluation import Evaluation as Evaluation
from semblant_evaluation import Tuning as Tuning
from semblant_learning import Clusterer as Clusterer
from semblant_learning import Evaluator as Evaluator
from semblant_learning import Judgements as Judgements
from semblant_learning import LearnedView as LearnedView
from semblant_learning import Learner as Learner
from semblant_learning import Objects as Objects
from semblant_learning import PartitionEvaluator as PartitionEvaluator
from semblant_learning import Partitions as Partitions
from semblant_learning import Ranking as Ranking
from semblant_learning import RankingEvaluator as RankingEvaluator
from semblant_maintenance import Checkup as Checkup
from semblant_maintenance.upkeep import Upkeep
from semblant_plugins import DEFAULT_VIEWS as DEFAULT_VIEWS
from semblant_plugins import NEURAL_VIEWS as NEURAL_VIEWS
from semblant_shards import Scheduler as Scheduler
from semblant_shards import Shards as Shards
from semblant_shards import Workers as Workers
from semblant_shards import workers_at as workers_at
from semblant_studies import Agreement as Agreement
from semblant_studies import Distances as Distances
from semblant_studies import Explanation as Explanation
from semblant_studies import LearnedDistance as LearnedDistance
from semblant_studies import LearnReport as LearnReport
from semblant_studies import RawJudgement as RawJudgement
from semblant_studies import Read as Read
from semblant_studies import Settling as Settling
from semblant_studies import Study as Study
from semblant_studies import StudyEvaluation as StudyEvaluation
from semblant_studies import StudyFile as StudyFile
from semblant_studies import StudyReader as StudyReader
from semblant_studies import Subject as Subject
from semblant_studies import Subjects as Subjects
from semblant_studies import agreement as agreement
from semblant_studies import compare as compare
from semblant_studies import kappa as kappa
from semblant_studies import learn as learn
from semblant_studies import settling as settling
from semblant_studies.studies import Studies
from semblant_tables import TextFile as TextFile
from semblant_tracing import Match as Match
from semblant_tracing import Matches as Matches
from semblant_tracing import Tracer as Tracer

class HitsMembers:
    sheet = semblant_drawing.hits.sheet
    to_html = semblant_drawing.hits.to_html
    copy_to = semblant_drawing.copies.copy_to
    to_trec = semblant_tables.trec.to_trec

class TermOptions(TypedDict, total=False):
    ocr: str | Sequence[str] | None

class SearchableMembers:
    trace = semblant_tracing.trace

class CollectionMembers:
    @property
    def fields(self) -> Fields: ...
    @property
    def records(self) -> Records: ...
    @property
    def tags(self) -> semblant_contents.tags.Tags: ...
    info = semblant_contents.info.info
    items = semblant_contents.items.items
    add_vectors = semblant_contents.supplied.add_vectors
    add_samples = semblant_contents.supplied.add_samples
    add_statistics = semblant_contents.supplied.add_statistics
    remove = semblant_contents.removal.remove
    import_dataset = semblant_datasets.importing.import_dataset
    export_dataset = semblant_datasets.exporting.export_dataset
    @property
    def gallery(self) -> Gallery: ...
    check_dataset = semblant_curation.checking.check_dataset
    findings = semblant_curation.review.findings
    decide = semblant_curation.review.decide
    search_box = semblant_curation.box_search.search_box
    sample = semblant_curation.sampling.sample
    watch = semblant_folders.watching.watch
    duplicates = semblant_duplicates.finding.duplicates
    put_back = semblant_duplicates.returning.put_back
    @property
    def verdicts(self) -> Verdicts: ...
    @property
    def studies(self) -> Studies: ...
    learn = semblant_studies.learning.training.learn
    explain_view = semblant_studies.learning.explaining.explain_view
    export_view = semblant_studies.learning.exchange.export_view
    import_view = semblant_studies.learning.exchange.import_view
    evaluate = semblant_evaluation.experiment.evaluate
    evaluate_study = semblant_studies.evaluation.evaluate.evaluate_study
    tune = semblant_evaluation.tuning.tuning.tune
    distances = semblant_analysis.distances.distances
    vectors = semblant_analysis.vectors.vectors
    classify = semblant_analysis.classification.classify.classify
    doubts = semblant_analysis.classification.doubts.doubts
    outliers = semblant_analysis.outliers.outliers
    bayes_error = semblant_analysis.classification.bayes_error.bayes_error
    cluster = semblant_analysis.clustering.cluster.cluster
    map = semblant_analysis.mapping.mapping.map_
    @property
    def upkeep(self) -> Upkeep: ...
    split = semblant_shards.splitting.split
