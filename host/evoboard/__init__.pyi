# All that `evoboard` exports. Type checkers and editors read this list, and so does __init__.py.
# isort: skip_file

from evoboard import baseline as baseline, export as export
from evoboard.auditing import audit as audit
from evoboard.audits.auditor import NothingPassed as NothingPassed
from evoboard.audits.result import Audit as Audit, Figure as Figure, Finding as Finding
from evoboard.baseline import Baseline as Baseline
from evoboard.board.commissioning import Nudge as Nudge, RigCheck as RigCheck, check_rig as check_rig
from evoboard.board.commissioning import stop_board as stop_board, time_controller as time_controller
from evoboard.board.deploy.flash import Flashed as Flashed, flash as flash, rollback as rollback
from evoboard.board.deploy.flash import uninstall as uninstall
from evoboard.board.deploy.survey import BoardInfo as BoardInfo, board_info as board_info
from evoboard.board.episodes import Episode as Episode, Timing as Timing, open_rig as open_rig
from evoboard.board.runtime.install import Release as Release
from evoboard.board.selftest import SelfTest as SelfTest, self_test as self_test
from evoboard.board.transport.ports import UsbPort as UsbPort, list_ports as list_ports
from evoboard.board.virtual import VirtualBoard as VirtualBoard
from evoboard.controller import Controller as Controller
from evoboard.export import export_controller as export_controller
from evoboard.export.gym_policy import policy as policy
from evoboard.loading import compile as compile, disassemble as disassemble, formula as formula
from evoboard.loading import load_controller as load_controller
from evoboard.reality.attendant import Attendant as Attendant
from evoboard.reality.episode import ScoredEpisode as ScoredEpisode, run_episode as run_episode
from evoboard.reality.identify.identification import Identification as Identification, identify as identify
from evoboard.reality.identify.identification import NotIdentified as NotIdentified, record as record
from evoboard.reality.modelling.choosing import FormFit as FormFit, NewModel as NewModel
from evoboard.reality.modelling.choosing import new_from_log as new_from_log
from evoboard.reality.tune.advisor import Standing as Standing
from evoboard.reality.tune.tuning import MachineResult as MachineResult
from evoboard.reality.tune.tuning import evolve_on_machine as evolve_on_machine
from evoboard.regression.fitting import Fit as Fit, TargetFit as TargetFit, fit as fit
from evoboard.reports import Report as Report, plot_effort as plot_effort, report as report
from evoboard.reports.scene import Scene as Scene
from evoboard.runs.demo import Stage as Stage, Swings as Swings, SwingUp as SwingUp
from evoboard.runs.demo import demo as demo, demo_swing_up as demo_swing_up
from evoboard.runs.distillation import distil as distil
from evoboard.runs.effort import Effort as Effort, effort as effort
from evoboard.runs.evolution import Progress as Progress, evolve as evolve
from evoboard.runs.games.coevolution import Champion as Champion, Coevolution as Coevolution
from evoboard.runs.games.coevolution import coevolve as coevolve
from evoboard.runs.judging.baseline_review import (
    BaselineReview as BaselineReview,
    review_baseline as review_baseline,
)
from evoboard.runs.judging.reliability import Reliability as Reliability
from evoboard.runs.judging.choice import Candidate as Candidate
from evoboard.runs.result import Result as Result
from evoboard.runs.tuning import tune as tune
from evoboard.scoring import Score as Score, score as score
from evoboard.search.settings import Settings as Settings
from evoboard.templates import new as new
from evoboard_sim.curve import Curve as Curve
from evoboard_sim.errors import EvoboardError as EvoboardError, EvoboardWarning as EvoboardWarning
from evoboard_sim.interface import Action as Action, Actuator as Actuator, Interface as Interface
from evoboard_sim.interface import Sensor as Sensor
from evoboard_sim.logs import Log as Log, LogScore as LogScore, score_log as score_log
from evoboard_sim.machines import Disturbance as Disturbance, Drive as Drive, Machine as Machine
from evoboard_sim.machines import Reading as Reading, Setpoint as Setpoint, Vary as Vary
from evoboard_sim.noise import Noise as Noise
from evoboard_sim.problem import Problem as Problem
from evoboard_sim.problems import load_problem as load_problem, problem_names as problem_names
