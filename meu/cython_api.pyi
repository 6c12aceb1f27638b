# Python sees only the capsules of the C functions that cython_api.pxd declares.
__pyx_capi__: dict[str, object]
