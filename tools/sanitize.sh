#!/usr/bin/env bash
# Run the tests on a scratch build with bounds checks, AddressSanitizer and
# UndefinedBehaviorSanitizer. Any report fails the run. Needs Linux, gcc and a git checkout.
# Usage: tools/sanitize.sh [PYTEST ARGUMENTS...]
#        tools/sanitize.sh --python ARGUMENTS...    runs Python on that build instead
# MEU_SCRATCH names a folder to keep the build in, so that the next run compiles only what changed.
set -euo pipefail
cd "$(dirname "$0")/.."

reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
scratch=${MEU_SCRATCH:-$reports/project}
mkdir -p "$scratch"
git ls-files -z --cached --others --exclude-standard |
    tar --create --null --files-from=- --ignore-failed-read --format=posix |
    tar --extract --directory="$scratch"
cd "$scratch"

# Python's own -fwrapv would hide signed overflow, and gcc's "undefined" leaves out casts of floats.
checks="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
CC=gcc MEU_CHECKED=1 CFLAGS="$checks -fno-wrapv -fno-omit-frame-pointer" LDFLAGS="$checks" \
    python setup.py -q build_ext --inplace

# pytest captures only Python's streams, or a fatal report would be lost with the process.
if [[ ${1:-} == --python ]]; then shift; else set -- -m pytest --capture=sys "$@"; fi

# Python does not free everything at exit, so leaks are left to tests/robustness. The C++ library
# is loaded first because AddressSanitizer must find it before SciPy throws an exception.
options=detect_leaks=0:malloc_context_size=8:allocator_may_return_null=1:handle_abort=1
status=0
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)" \
    ASAN_OPTIONS="$options:log_path=$reports/report" \
    UBSAN_OPTIONS="print_stacktrace=1:abort_on_error=1:log_path=$reports/report" \
    PYTHONPATH="$PWD" python "$@" || status=$?

# A report from a child process counts too. Undefined behaviour is logged as an abort.
if grep -qsE "ERROR|runtime error" "$reports"/report.*; then
    cat "$reports"/report.* >&2
    status=1
fi
exit "$status"
