"""Redraw the pictures in docs/images: python tools/draw_doc_images.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

import meu
from meu import behavior, plot

PROBLEM = meu.Problem(meu.Beta(1, 1), meu.TakeOrLeave(4, 0, 3), cost=0.001)
PATH = [1, 1, 0, 1, 1, 1, 0, 1, 1, 0, 1, 1, 1, 0, *[1] * 16]  # invented


def until_it_stops(policy, observations):
    episode = policy.start()
    while not episode.should_stop():
        episode.observe(observations[episode.n])
    return observations[: episode.n]


def policy_map(ax):
    policy = meu.SequentialSolver().solve(PROBLEM)
    plot.policy_map(policy, ax, path=until_it_stops(policy, PATH), up_to=30)


def fixed_samples(left, right):
    solver = meu.FixedSampleSolver()
    plot.value_curve(solver.solve(PROBLEM), left)
    a, b = np.linspace(0.5, 20, 79), np.linspace(0.5, 8, 61)[:, None]
    plot.sample_size_map(solver.solve_grid(PROBLEM.utility, a, b, 0.001), right, a=a, b=b)


def rules(left, right):
    options = [meu.Option(meu.Beta(1, 1), 1, 0, name=name) for name in "AB"]
    plot.choice_slice(meu.SequentialSolver().solve(meu.Choice(options, 0.002)), left, draws=(10, 8))
    plot.stopping_sets(meu.check_monotone(PROBLEM), right)


def hypothesis_test(left, right):
    h0, h1 = stats.norm(0, 1), stats.norm(0.5, 1)
    problem = meu.HypothesisTest(h0, h1, type1_loss=100, type2_loss=100, cost=1)
    test = meu.SPRTSolver(horizon=15).solve(problem)
    plot.cut_offs(test, left, path=until_it_stops(test, [0.1, 0.9, -0.4, 1.2, 0.8, 1.5, 1.7]))
    plot.operating_characteristic(test, right)


def participants(left, middle, right):
    log = behavior.simulate("planned", people=20, trials=30, cost=0.002, rng=1)
    plot.sample_sizes(behavior.score(log, cost=0.03), left)
    plot.likelihood_profile(behavior.fit(log), middle)
    plot.recovery(behavior.recover_parameters(people=30, rng=1), right)


def study(left, middle, right):
    path = Path(__file__).parent.parent / "examples" / "simulated-study.csv"
    log = behavior.read_log(path, behavior.Beads(0.7, right=10, horizon=12))
    result = behavior.fit(log, "collapsing", hierarchical=True, condition="group")
    plot.estimates(result, left)
    plot.predictive_check(result, middle)
    plot.predictive_check(result, right, measure="hazard")


def phase_2_trial(left, right):
    trial = meu.Problem(meu.Beta(6, 4), meu.TakeOrLeave(1e6, 0, 6e5), 200, 5000, 1000)
    plot.value_curve(meu.FixedSampleSolver().solve(trial), left)
    policy = meu.SequentialSolver(looks=[20, 40, 60]).solve(trial)
    table = policy.operating_characteristics(np.linspace(0.3, 0.9, 25))
    plot.operating_characteristic(table, right).set_xlabel("true rate of cures")


def ab_test(left, right):
    pages = [meu.Option(meu.Beta(30, 970), name=name) for name in ("old", "new")]
    test = meu.Choice(pages, 0, look_cost=2, population=100_000)
    policy = meu.SequentialSolver(looks=[2000, 4000, 6000, 8000]).solve(test)
    lifts = np.linspace(-0.012, 0.012, 25)
    table = policy.operating_characteristics({100 * x: (0.03, 0.03 + x) for x in lifts})
    for ax, measure in (left, "acts"), (right, "expected_samples"):
        plot.operating_characteristic(table, ax, measure=measure)
        ax.set_xlabel("true lift over 3%, in percentage points")


def lot_inspection(left, right):
    faults, ship = meu.Lot(500, meu.Beta(1, 19)), meu.TakeOrLeave(-20, 0, -1)
    lot = meu.Problem(faults, ship, 1, look_cost=5, population=500, draws_pay=False)
    table = (
        meu.SequentialSolver(200, looks="best")
        .solve(lot)
        .operating_characteristics(range(0, 65, 5))
    )
    for ax, measure in (left, "acts"), (right, "regret"):
        plot.operating_characteristic(table, ax, measure=measure).set_xlabel("faults in the lot")


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    pictures = {policy_map: 1, fixed_samples: 2, rules: 2, hypothesis_test: 2, participants: 3}
    pictures |= {phase_2_trial: 2, ab_test: 2, lot_inspection: 2}
    for draw, panels in (pictures | {study: 3}).items():
        figure = Figure((4.8 * panels, 3.4), layout="constrained")
        draw(*figure.subplots(1, panels, squeeze=False)[0])
        figure.savefig(folder / f"{draw.__name__.replace('_', '-')}.png", dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent / "docs" / "images")
