#!/usr/bin/env bash
# Build for 64-bit Arm Linux, and test under emulation. Any arguments go to pytest.
# Needs micromamba, and Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
source "$(dirname "$0")/cross_build.sh"

site=$scratch/python/lib/python3.11/site-packages/wheels
install_python linux-aarch64
install_wheels "$site" "manylinux_2_28_aarch64 manylinux2014_aarch64" \
    numpy scipy click tqdm pytest hypothesis mpmath
build .so aarch64-linux-gnu-gcc -fPIC -lm \
    -I"$scratch/python/include/python3.11" -I"$site/numpy/_core/include"

foreign_python() {
    PYTHONPATH=.:$site LD_LIBRARY_PATH=$scratch/python/lib \
        qemu-aarch64 -L /usr/aarch64-linux-gnu "$scratch/python/bin/python3.11" "$@"
}
check "$@"
