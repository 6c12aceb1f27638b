"""SciPy's newer random variables, taken apart into plain data and put together again.

SciPy has no public way to ask what a variable was made from. So whatever is read here is built
again and compared with the original, and a variable that differs has no recipe.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from meu._support.frozen import brief

_CLASSES = ("Normal", "Uniform", "Logistic", "Binomial")
_TRANSFORMS = {
    "ShiftedScaledDistribution": ("affine", ("loc", "scale")),
    "TruncatedDistribution": ("truncate", ("lb", "ub")),
    "OrderStatisticDistribution": ("order_statistic", ("r", "n")),
    "FoldedDistribution": ("abs", ()),
}
_NUMBER = r"(?:np\.\w+\()?(?P<by>[-+.\de]+)\)?"
_FUNCTIONS = {
    "exp": r"exp\(\*\*\*\)",
    "log": r"log\(\*\*\*\)",
    "power": rf"\(.*\)\*\*{_NUMBER}",
    "exponential": rf"{_NUMBER}\*\*\(.*\)",
    "reciprocal": rf"{_NUMBER}/\(.*\)",
}


class Recipe(NamedTuple):
    """A class or classic family of `scipy.stats` or, if there are `parts`, an operation on them."""

    name: str
    numbers: dict[str, Any]
    parts: tuple["Recipe", ...] = ()

    def variable(self) -> Any:
        from scipy import stats

        if not hasattr(stats, "make_distribution"):
            raise ValueError(f"{brief(self.name)} needs SciPy 1.15 or later")
        parts = [part.variable() for part in self.parts]
        if not parts:
            if self.name in _CLASSES and hasattr(stats, self.name):
                return getattr(stats, self.name)(**self.numbers)
            return stats.make_distribution(classic_family(self.name))(**self.numbers)
        operations: dict[str, Callable[..., Any]] = {
            "affine": lambda x, loc=0.0, scale=1.0: x * scale + loc,
            "truncate": stats.truncate,
            "order_statistic": stats.order_statistic,
            "abs": stats.abs,
            "exp": stats.exp,
            "log": stats.log,
            "power": lambda x, by: x**by,
            "exponential": lambda x, by: by**x,
            "reciprocal": lambda x, by: 1 / x,  # SciPy scales it in a step of its own
            "Mixture": lambda *xs, weights=None: stats.Mixture(xs, weights=weights),
        }
        if self.name not in operations:
            raise ValueError(f"{brief(self.name)} is not an operation on distributions")
        return operations[self.name](*parts, **self.numbers)

    def classic(self) -> Any:
        """The frozen distribution that is the same, or None."""
        from scipy import stats

        match self:
            case "Normal", numbers, ():
                return stats.norm(numbers.get("mu", 0.0), numbers.get("sigma", 1.0))
            case "Uniform", numbers, ():
                return stats.uniform(numbers["a"], numbers["b"] - numbers["a"])
            case name, numbers, ():
                name = {"Logistic": "logistic", "Binomial": "binom"}.get(name, name)
                return classic_family(name)(**numbers)
            case "affine", numbers, (part,) if numbers.get("scale", 1) > 0:
                if (inner := part.classic()) is not None:
                    given, scale = parameters_of(inner), numbers.get("scale", 1.0)
                    given["loc"] = given.get("loc", 0.0) * scale + numbers.get("loc", 0.0)
                    return inner.dist(**given | {"scale": given.get("scale", 1.0) * scale})
        return None


def classic_family(name: str) -> Any:
    from scipy import stats

    family = vars(stats).get(name)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(f"this SciPy has no distribution named {brief(name)}")
    return family


def is_stock(family: Any) -> bool:
    """Whether a classic family is the one that `scipy.stats` has under its name."""
    from scipy import stats

    known: Any = vars(stats).get(family.name)
    return type(known) is type(family) and (known.a, known.b) == (family.a, family.b)


def parameters_of(frozen: Any) -> dict[str, Any]:
    shapes = (frozen.dist.shapes or "").replace(",", " ").split()
    return dict(zip([*shapes, "loc", "scale"], frozen.args, strict=False)) | dict(frozen.kwds)


def recipe_of(variable: Any) -> Recipe | None:
    """None for one that rests on a class or a function of the user's own."""
    try:
        recipe = _read(variable)
        rebuilt = recipe.variable()
        points = (recipe.classic() or rebuilt).median() + np.array([-1.0, 0.0, 1.0])
        same = np.allclose(rebuilt.logpdf(points), variable.logpdf(points), rtol=1e-9)
        same &= np.allclose(rebuilt.cdf(points), variable.cdf(points), rtol=1e-9)
    except (AttributeError, LookupError, NotImplementedError, TypeError, ValueError):
        return None
    return recipe if same else None


def _read(variable: Any) -> Recipe:
    kind = type(variable)
    if not kind.__module__.startswith("scipy.stats"):
        raise LookupError(kind)
    if kind.__name__ == "Mixture":
        weights = tuple(variable.weights.tolist())
        return Recipe("Mixture", {"weights": weights}, tuple(map(_read, variable.components)))
    numbers = {key: float(x) for key, x in variable._original_parameters.items()}
    if (name := kind.__name__.removeprefix("Standard")) in _CLASSES:
        return Recipe(name, numbers)
    if not hasattr(variable, "_dist"):  # from `make_distribution`, which borrows a family's methods
        owners = (getattr(method, "__self__", None) for method in vars(kind).values())
        families = [x for x in owners if x is not None and hasattr(x, "shapes") and is_stock(x)]
        return Recipe(families[0].name, numbers)
    parts = (_read(variable._dist),)
    if name in _TRANSFORMS:
        name, keys = _TRANSFORMS[name]
        own = set(keys) - set(variable._dist._original_parameters)
        return Recipe(name, {key: numbers[key] for key in keys if key in own & set(numbers)}, parts)
    for name, pattern in _FUNCTIONS.items():
        if found := re.fullmatch(pattern, variable._repr_pattern):
            return Recipe(name, {key: float(x) for key, x in found.groupdict().items()}, parts)
    raise LookupError(kind)
