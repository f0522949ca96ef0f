# For type checkers and editors only: what the plugins that come with Semblant add to it.
# A name that one of them exports becomes public by a line in `__init__.pyi`.
# A method goes into its class as `name = module.function`.
# ruff: noqa: F403, F405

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
from semblant_analysis import *
from semblant_approximate import *
from semblant_cli.commands import *
from semblant_contents import *
from semblant_curation import *
from semblant_drawing import *
from semblant_duplicates import *
from semblant_duplicates.verdicts import Verdicts
from semblant_evaluation import *
from semblant_learning import *
from semblant_maintenance import *
from semblant_maintenance.upkeep import Upkeep
from semblant_plugins import *
from semblant_shards import *
from semblant_studies import *
from semblant_studies.studies import Studies
from semblant_tables import *
from semblant_tracing import *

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
