"""Builds the compiled core. MEU_CHECKED=1 turns bounds checks and C assertions back on."""

import os
import sys
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("MEU_CHECKED") == "1"

# No fused multiply-add and no fast-math, so that every machine makes the same decisions.
if sys.platform == "win32":
    FLAGS = ["/O2", "/fp:precise"]
else:
    FLAGS = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
    FLAGS += ["-O1", "-g1", "-UNDEBUG"] if CHECKED else ["-O3", "-g0"]

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[numpy.get_include(), "meu/_kernels"],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_23_API_VERSION")],
        extra_compile_args=FLAGS,
        depends=[header.as_posix() for header in Path("meu").rglob("*.h")],
    )
    for source in sorted(Path("meu").rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/checked" if CHECKED else "build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "cpow": True,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count() or 1}},
)
