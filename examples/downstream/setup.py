from Cython.Build import cythonize
from setuptools import setup

setup(packages=["urn_tools"], ext_modules=cythonize("urn_tools/urns.pyx"))
