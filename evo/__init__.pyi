from .adapters import gym_env as gym_env, toolbox as toolbox
from .catalogue import catalogue as catalogue
from .checks import check_genome as check_genome, check_task as check_task
from .comparisons import Comparison as Comparison, compare as compare
from .distilling import distil as distil
from .errors import InputError as InputError
from .evolution import evolve as evolve, resume as resume, run_experiment as run_experiment
from .experiment import Experiment as Experiment, Logging as Logging
from .generation import Generation as Generation
from .loading import load as load, show as show, simplify as simplify
from .plots.choosing import plot as plot
from .replays import Replay as Replay, replay as replay
from .reports import report as report
from .run import Run as Run
from .scores import Score as Score
from .scoring import score as score
from .searches import (
    CMAES as CMAES,
    NSGA2 as NSGA2,
    Chain as Chain,
    Coevolution as Coevolution,
    DoubleTournament as DoubleTournament,
    EpsilonLexicase as EpsilonLexicase,
    Generational as Generational,
    Islands as Islands,
    Lexicase as Lexicase,
    MuCommaLambda as MuCommaLambda,
    MuPlusLambda as MuPlusLambda,
    OwnOperators as OwnOperators,
    PopulationSearch as PopulationSearch,
    RandomSearch as RandomSearch,
    Search as Search,
    SearchState as SearchState,
    SingleTournament as SingleTournament,
    TableGradient as TableGradient,
    TableRefinement as TableRefinement,
    TwoStage as TwoStage,
)
from .simulations import simulate as simulate
from .studies.running import Study as Study, study as study
