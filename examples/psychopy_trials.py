"""A sampling task shaped like a PsychoPy script, which logs each draw with the optimal action.

    python examples/psychopy_trials.py draws.csv
    meu score draws.csv --cost 0.5 --payoffs known --horizon 30

It runs without PsychoPy, because the participant is simulated. In the lab, replace `participant`
with `event.waitKeys`, and put your stimuli where the comments say.
"""

import argparse
import csv

import numpy as np

import meu

MAX_DRAWS = 30
KEYS = {"f": "left", "j": "right"}
STOP_KEY = "space"
POINTS = 100
COLUMNS = [
    *("subject", "trial", "step", "option", "outcome", "choice"),
    *("outA1", "probA1", "outB1", "probB1"),  # each box pays this, with this chance, or nothing
    *("optimal_action", "points_lost"),
]


def participant(episode, rng):
    """Simulated: presses either key, and grows more likely to stop with every draw."""
    return STOP_KEY if rng.random() < episode.n / 40 else str(rng.choice(list(KEYS)))


def judged(episode, action):
    """Call this before `observe`, so that it is the state in which the person acted."""
    values = episode.action_values
    return {
        "step": episode.n + 1,
        "optimal_action": episode.best_actions[0],
        "points_lost": round(max(values.values()) - values[action], 6),
    }


def run(path, subject, trials, seed):
    # Before the window opens: solve once, for every state that a participant can reach.
    boxes = [meu.Option(meu.Beta(1, 1), POINTS, 0, name=x) for x in KEYS.values()]
    policy = meu.SequentialSolver(horizon=MAX_DRAWS, cover=MAX_DRAWS).solve(meu.Choice(boxes, 0.5))
    episode, rng = policy.start(), np.random.default_rng(seed)

    with open(path, "x", newline="", encoding="utf-8") as file:
        log = csv.DictWriter(file, COLUMNS)
        log.writeheader()
        for trial in range(1, trials + 1):
            episode.reset()
            rates = {box: rng.random() for box in KEYS.values()}
            about = {"subject": subject, "trial": trial, "outA1": POINTS, "outB1": POINTS}
            about |= {"probA1": rates["left"], "probB1": rates["right"]}
            while episode.n < MAX_DRAWS:
                # Draw the boxes, win.flip(), and wait for a key.
                key = participant(episode, rng)
                if key == STOP_KEY:
                    break
                box = KEYS[key]
                success = rng.random() < rates[box]
                row = judged(episode, f"draw {box}")
                log.writerow({**about, "option": box, "outcome": POINTS * success, **row})
                episode.observe(success, option=box)
                # Show the outcome, and win.flip().
            choice = episode.decision  # the simulated participant takes the better-looking box
            log.writerow({**about, "choice": choice, **judged(episode, f"choose {choice}")})
            file.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Log a simulated participant's draws.")
    parser.add_argument("log", nargs="?", default="simulated_draws.csv", help="a new CSV file")
    parser.add_argument("--subject", default="simulated")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    try:
        run(arguments.log, arguments.subject, arguments.trials, arguments.seed)
    except OSError as error:  # also keeps an earlier session's log from being overwritten
        parser.error(f"cannot write {arguments.log}: {error.strerror}")
    print(f"Logged {arguments.trials} simulated trials to {arguments.log}")
