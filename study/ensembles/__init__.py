"""The kinds of combiner, and the postprocessors that can follow any of them."""

from study.ensembles.calibration import Calibration
from study.ensembles.combiner import Combiner, Postprocessor
from study.ensembles.family import ByFamily
from study.ensembles.greedy import Greedy
from study.ensembles.hard import Hard
from study.ensembles.prior_shift import PriorShift
from study.ensembles.soft import Soft
from study.ensembles.stacking import Stacking
from study.ensembles.weighted import Weighted

COMBINERS: dict[str, type[Combiner]] = {
    "soft": Soft,
    "hard": Hard,
    "family": ByFamily,
    "stacking": Stacking,
    "greedy": Greedy,
    "weighted": Weighted,
}
STEPS: dict[str, type[Postprocessor]] = {  # in the order in which they apply
    "calibration": Calibration,
    "prior_shift": PriorShift,
}
