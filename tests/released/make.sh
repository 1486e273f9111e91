#!/bin/bash
# How the files here were made, by Evoboard 0.1.0 in an empty /tmp/evoboard. Never remake them with a later version.
# tank.py is the example in that version's docs/problems.md.
set -euo pipefail
small=(--seed 1 --population 20 --generations 3 --option validation_cases=20 --option test_cases=20)
law="(GT (* -1 X) (* V (ABS V)))"
mkdir controllers exports scores

keep() { # NAME PROBLEM PROGRAM
    evoboard compile "$2" "$3" -o "controllers/$1.evb"
    evoboard score "$2" "controllers/$1.evb" --json >"scores/$1.json"
}
keep reactive cart "$law"
keep acting ant "(IF-FOOD-AHEAD (MOVE) (PROGN3 (LEFT) (IF-FOOD-AHEAD (MOVE) (PROGN2 (RIGHT) (RIGHT))) (MOVE)))"
keep routines cart "(DEFUN BEND (A) (SIN (* -2 A))) (- (BEND X) (+ (DELAY V) (RLOG (EXP V))))"
keep gym-box gym:Pendulum-v1 "(- (* -2 Y) (* 0.5 SPIN))"
keep gym-discrete gym:CartPole-v1 "(+ ANGLE (* 0.01 SPIN))"
evoboard export controllers/routines.evb -o exports/law.h
evoboard export controllers/routines.evb -o exports/law.py

evoboard new arm
evoboard evolve cart "${small[@]}" --set mass=1.5 --out built-in
evoboard evolve tank.py "${small[@]}" --out own-problem
evoboard evolve arm.py "${small[@]}" --out own-machine
evoboard evolve cart --seed 1 --set steps=25 --start-from "$law" --port virtual --rig sim-cart --episodes 3 --out real-machine
evoboard coevolve chase --seed 1 --population 20 --generations 3 --out coevolution
evoboard score cart built-in --set mass=1.5 --json >scores/built-in.json
evoboard score tank.py own-problem --json >scores/own-problem.json
evoboard score arm.py own-machine --json >scores/own-machine.json
evoboard score cart real-machine --set steps=25 --json >scores/real-machine.json
evoboard score chase coevolution --json >scores/coevolution.json

# Killed after 4 of its 8 generations, with a checkpoint after each.
python - <<'END'
import os
from evoboard.runs import evolution

evolution.CHECKPOINT_SECONDS, evolution.MOST_TIME_SAVING = 0, float("inf")
evolution.evolve(
    "ant", seed=1, out="killed", population=20, generations=8, islands=2, migration_interval=2,
    progress=lambda progress: progress.generations >= 4 and os._exit(0),
)
END

python - <<'END'
from pathlib import Path
import evoboard
from evoboard.board.virtual import VirtualBoard

with VirtualBoard("board") as board:
    Path("board/main.py").write_text("print('my own main')\n")
    evoboard.flash(evoboard.load_controller("controllers/acting.evb"), board.port)
    evoboard.flash(evoboard.load_controller("controllers/reactive.evb"), board.port, rig="sim-cart")
END
