# The public names, one to a line. Type checkers read this list, and so does __init__.py.

from seqbp.corpus import Corpus as Corpus
from seqbp.corpus import Sentence as Sentence
from seqbp.corpus import read_corpus as read_corpus
from seqbp.corpus import write_corpus as write_corpus
from seqbp.corpus.document import Document as Document
from seqbp.corpus.raw_documents import read_documents as read_documents
from seqbp.corpus.spans import read_spans as read_spans
from seqbp.engine import Posterior as Posterior
from seqbp.engine import chain as chain
from seqbp.engine import tree as tree
from seqbp.errors import ImpossibleError as ImpossibleError
from seqbp.errors import SeqbpError as SeqbpError
from seqbp.errors import TooLargeError as TooLargeError
from seqbp.evaluation.audit import audit as audit
from seqbp.evaluation.audit import most_uncertain as most_uncertain
from seqbp.evaluation.conformal import confidence_threshold as confidence_threshold
from seqbp.evaluation.conformal import tag_sets as tag_sets
from seqbp.evaluation.cross_validation import cross_validate as cross_validate
from seqbp.evaluation.evaluate import evaluate as evaluate
from seqbp.evaluation.report import write_report as write_report
from seqbp.evaluation.significance import compare as compare
from seqbp.evaluation.significance import confidence_intervals as confidence_intervals
from seqbp.graphs import BayesianNetwork as BayesianNetwork
from seqbp.graphs import FactorGraph as FactorGraph
from seqbp.graphs import read_evidence as read_evidence
from seqbp.graphs import read_graph as read_graph
from seqbp.graphs import write_evidence as write_evidence
from seqbp.graphs import write_graph as write_graph
from seqbp.integrations.pos_tag import pos_tag as pos_tag
from seqbp.integrations.pos_tag import pos_tag_sents as pos_tag_sents
from seqbp.models.segmentation.tokenizer import Tokenizer as Tokenizer
from seqbp.tagging.baum_welch import baum_welch as baum_welch
from seqbp.tagging.loading import from_bytes as from_bytes
from seqbp.tagging.loading import load as load
from seqbp.tagging.loading import pipeline as pipeline
from seqbp.tagging.loading import tokenizer as tokenizer
from seqbp.tagging.pipeline import Pipeline as Pipeline
from seqbp.tagging.pipeline_training import train_pipeline as train_pipeline
from seqbp.tagging.posterior import TagPosterior as TagPosterior
from seqbp.tagging.syntax_trees import label_tree as label_tree
from seqbp.tagging.table_hmm import hmm as hmm
from seqbp.tagging.tagger import Tagger as Tagger
from seqbp.tagging.tokenizers import tokenize as tokenize
from seqbp.tagging.training import train as train

__version__: str
