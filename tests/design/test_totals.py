import itertools

import pytest

import meu
from meu import Beta, Choice, Dirichlet, FixedSampleSolver, Normal, Option

SURE = Option.sure(x=0.5)
BELIEFS = [
    (Beta(1, 1), Beta(2, 3)),
    (Normal(0, 1, 1), Normal(0.2, 2, 1)),
    (Dirichlet([0, 1, 2]), Dirichlet([-1, 0, 3])),
]


@pytest.mark.parametrize("beliefs", BELIEFS)
def test_a_range_gives_the_best_split_of_each_total(beliefs):
    design = FixedSampleSolver(6).solve(Choice([*map(Option, beliefs)], 0.01, 0.002))
    best = [
        max(design.curve(n) for n in itertools.product(range(7), repeat=2) if sum(n) == total)
        for total in range(7)
    ]
    assert design.curve(range(7)) == pytest.approx(best, abs=1e-13)
    assert design.curve(range(2)) == pytest.approx(best[:2], abs=1e-13)
    assert max(best) == pytest.approx(design.value)
    with pytest.raises(ValueError, match="horizon"):
        design.curve(range(8))


def test_one_option_against_a_sure_one_has_the_one_option_curve():
    choice = FixedSampleSolver().solve(Choice([SURE, Option(Beta(1, 1))], 0.01))
    single = FixedSampleSolver().solve(meu.Problem(Beta(1, 1), meu.TakeOrLeave(1, 0, 0.5), 0.01))
    assert choice.curve(range(50)) == pytest.approx(single.curve(range(50)), abs=1e-13)


def test_too_many_splits_are_refused():
    design = FixedSampleSolver().solve(Choice([Option(Beta(1, 1))] * 3, 0.05))
    with pytest.raises(meu.ProblemTooLarge, match="every split"):
        design.curve(range(10**7))
