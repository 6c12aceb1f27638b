"""Fixed and sequential predictions for the six problems of Hertwig, Barron, Weber & Erev (2004).

Participants were not told that an option was sure, so "3 for sure" is "3 or 0, at an unknown
rate". The uniform priors and the costs are of our choosing.
"""

import meu

# Each option's payoff and its true chance; otherwise it pays 0.
PROBLEMS = [
    ((4, 0.8), (3, 1.0)),
    ((4, 0.2), (3, 0.25)),
    ((-3, 1.0), (-32, 0.1)),
    ((-3, 1.0), (-4, 0.8)),
    ((32, 0.1), (3, 1.0)),
    ((32, 0.025), (3, 0.25)),
]
COSTS = [0.1, 0.03, 0.01, 0.003]


def main() -> None:
    print("Values are under the prior. Draws and choices are under the true rates.\n")
    print(f"{'':16}{'fixed':^20}{'sequential':^30}".rstrip())
    print(f"problem{'cost':>9}{'n':>10}{'value':>10}{'value':>10}{'draws':>8}{'chooses 0':>12}")
    for number, pair in enumerate(PROBLEMS, 1):
        options = [meu.Option(meu.Beta(1, 1), success=payoff, failure=0) for payoff, _ in pair]
        for cost in COSTS:
            problem = meu.Choice(options, cost)
            design = meu.FixedSampleSolver().solve(problem)
            policy = meu.SequentialSolver().solve(problem)
            outcomes = policy.outcomes([rate for _, rate in pair])
            sizes = "+".join(map(str, design.n))
            print(
                f"{number:7}{cost:9g}{sizes:>10}{design.value:10.4f}{policy.value:10.4f}"
                f"{sum(outcomes.draws.values()):8.1f}{outcomes.choices[0]:12.0%}"
            )


if __name__ == "__main__":
    main()
