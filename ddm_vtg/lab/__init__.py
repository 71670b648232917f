"""The lab: two runs side by side, each a video, a query and a model, perhaps under a filter."""

from .cases import Case, load_cases
from .charts import attention_chart, density_chart, sweep_chart
from .filters import BACKWARDS, FILTERS, filtered
from .maps import MatchMap, match_map
from .probes import look_inside, swap, sweep, sweep_seconds, weigh_words
from .report import Finding, Part
from .runs import BASELINE, BUNDLED, DEFAULT, FRAME_HEIGHT, OWN, Footage, Lab, Run, Setup, spread
from .samples import SAMPLE, SHORT_WAIT, Samples, example_queries
from .summaries import figure_table, finding_card, run_heading, unfiltered, what_changed, word_table
