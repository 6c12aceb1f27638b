"""The one compiled module that the Python layer imports: arrays in, kernels called, arrays out.

Each job's bindings are in a file of their own under _bindings/.
"""

cimport numpy as cnp

cnp.import_array()
cnp.import_ufunc()

include "_bindings/arrays.pxi"
include "_bindings/special.pxi"
include "_bindings/estimates.pxi"
include "_bindings/watch.pxi"
include "_bindings/posterior.pxi"
include "_bindings/lattices.pxi"
include "_bindings/induction.pxi"
include "_bindings/sample_size.pxi"
include "_bindings/counts.pxi"
include "_bindings/dirichlet.pxi"
include "_bindings/split_plans.pxi"
include "_bindings/likelihood.pxi"
include "_bindings/state_graph.pxi"
include "_bindings/looks.pxi"
include "_bindings/stopping.pxi"
include "_bindings/ratio_walk.pxi"
include "_bindings/rate_tests.pxi"
include "_bindings/cpu.pxi"
include "_bindings/pair_sweep.pxi"
include "_bindings/pair_table.pxi"
include "_bindings/choice.pxi"
include "_bindings/normal_strip.pxi"
include "_bindings/episode.pxi"
include "_bindings/episode_lookups.pxi"
include "_bindings/episode_counts.pxi"
include "_bindings/episode_urns.pxi"
include "_bindings/episode_stopping.pxi"
include "_bindings/episode_ratio.pxi"
include "_bindings/episode_normal.pxi"
include "_bindings/episode_steps.pxi"
include "_bindings/bandit.pxi"
include "_bindings/gittins.pxi"
