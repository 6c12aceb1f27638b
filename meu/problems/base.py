"""What solvers may ask of any problem."""

from meu._support.frozen import Frozen


class SamplingProblem(Frozen):
    """Anything that a solver takes."""

    @property
    def family(self) -> str:
        """The key under which meu/solvers/families.py lists this problem's methods."""
        raise NotImplementedError
