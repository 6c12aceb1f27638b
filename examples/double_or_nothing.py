"""Double or nothing with an incentive: a monotone problem whose one-step rule is the worst.

The stake doubles on heads and is lost on tails, and stopping after n tosses pays 2n/(n+1) of it.
With at most k tosses the optimum is 2k/(k+1). The limit of these rules, "toss until tails", earns
0, and no rule earns the limit of their values, 2.
"""

import meu


def toss(n, stake):
    return [(0.5, 2 * stake), (0.5, 0)]


def reward(n, stake):
    return 2 * n / (n + 1) * stake


problem = meu.StoppingProblem(1, toss, reward, min_samples=1)

if __name__ == "__main__":
    print(meu.bounded_values(problem, [1, 2, 10, 100]))
    print()
    print(meu.check_monotone(problem))
