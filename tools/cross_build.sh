# Sourced by the scripts that test on another platform. MEU_SCRATCH keeps the build between runs.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
home=$PWD
if [ -z "${MEU_SCRATCH:-}" ]; then
    MEU_SCRATCH=$(mktemp -d)
    trap 'rm -rf "$MEU_SCRATCH"' EXIT
fi
scratch=$MEU_SCRATCH
mkdir -p "$scratch/project"

# install_python CONDA_PLATFORM
install_python() {
    [ -d "$scratch/python" ] ||
        micromamba create -q -y -p "$scratch/python" --platform "$1" -c conda-forge python=3.11
}

# install_wheels FOLDER "PLATFORM TAGS" REQUIREMENTS...
install_wheels() {
    [ -d "$1" ] || python -m pip install -q --no-compile --no-warn-conflicts \
        --only-binary :all: --python-version 3.11 $(printf -- '--platform %s ' $2) --target "$1" "${@:3}"
}

# build SUFFIX COMPILER FLAGS...: with the flags of setup.py, in a copy, which it then enters.
build() {
    git ls-files -z | tar --null -T - -c | tar -x -C "$scratch/project"
    cd "$scratch/project"
    python setup.py -q --version >/dev/null # which writes the C
    for source in $(find build/cython -name '*.c'); do
        module=${source#build/cython/}
        module=${module%.c}$1
        [ "$module" -nt "$source" ] || "$2" -shared -O3 -DNDEBUG -fwrapv -ffp-contract=off \
            -fno-math-errno -fno-trapping-math -DNPY_NO_DEPRECATED_API=NPY_1_23_API_VERSION \
            -Imeu/_kernels "$source" -o "$module" "${@:3}"
    done
}

# check PYTEST_ARGUMENTS...: through the caller's function `foreign_python`.
check() {
    local status=0
    diff <(cd "$home" && python tools/print_decisions.py) \
        <(foreign_python tools/print_decisions.py | tr -d '\r') || status=1
    [ $status = 1 ] || echo "The decisions are the same as on this machine."
    [ $# -gt 0 ] || set -- tests/engines tests/solvers/test_{against_oracle,known_answers}.py
    foreign_python -m pytest -q -p no:cacheprovider "$@" || status=1
    return $status
}
