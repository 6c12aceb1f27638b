#!/usr/bin/env bash
# Compile, without linking, the C that an in-place build left in build/cython.
# Usage: tools/cross_compile.sh COMPILER [FLAGS...], with -I for the target's Python and NumPy.
set -euo pipefail
cd "$(dirname "$0")/.."

object=$(mktemp)
trap 'rm -f "$object"' EXIT

for source in build/cython/meu/*.c build/cython/meu/_kernels/*.c; do
    "$@" -c -Imeu/_kernels -DNPY_NO_DEPRECATED_API=NPY_1_23_API_VERSION \
        -Werror=implicit-function-declaration -Werror=incompatible-pointer-types \
        -Werror=shift-count-overflow -Werror=overflow -Werror=vla -Werror=pointer-arith \
        "$source" -o "$object"
    echo "compiled $source"
done
