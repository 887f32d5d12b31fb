#!/usr/bin/env bash
# Usage: run.sh [SECONDS] [TARGET...]
#
# Fuzzes each target of targets.c for that much CPU time (300), one at a time, under ASan and UBSan.
# What it learns stays in build/fuzz/corpus, and what it finds goes to build/fuzz/found. Once a
# fault is fixed, its input belongs in tests/fuzz/cases/TARGET, which `./dev test` replays.
# It needs clang and its runtime (Debian: clang, libclang-rt-dev), and what `./dev test` needs.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build/fuzz
seconds=300
if [[ ${1:-} =~ ^[0-9]+$ ]]; then
    seconds=$1
    shift
fi

python=python3
"$python" -c 'import pytest' 2>/dev/null || python=/usr/bin/python3 # the one that apt serves

prepare() {
    CC=clang CXX=clang++ cmake -S "$root" -B "$build" -G Ninja -DGPUVET_TESTS=ON -DGPUVET_FUZZ=ON \
        -DGPUVET_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=RelWithDebInfo \
        -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -g" \
        -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link "-DCMAKE_CXX_FLAGS_RELWITHDEBINFO=-O1 -g"
    cmake --build "$build" --target fuzzer
    "$python" -B "$root/tests/fuzz/seeds.py" "$build/corpus"
    cp -r "$root/tests/fuzz/cases/." "$build/corpus"
    # The words that the parsers look for are their own string constants.
    grep -ohE '"[][A-Za-z0-9 ._:=/<>-]{3,40}"' "$root"/src/{formats,archive,scan,loader,stamp,python,plan,profiles,locks}/*.c |
        grep -v '\.h"$' | sort -u >"$build/words"
}

# Prints a line of figures, and fails if it found something.
fuzz() {
    local log=$build/found/$1.log status=0 TIMEFORMAT='cpu %U %S'
    {
        time "$build/tests/fuzzer" "--target=$1" "--seconds=$seconds" "$build/corpus/$1" \
            -dict="$build/words" -timeout=25 -rss_limit_mb=2048 -print_final_stats=1 \
            -artifact_prefix="$build/found/$1-"
    } >"$log" 2>&1 || status=$?
    awk -v target="$1" -v status="$status" '
        /^stat::number_of_executed_units/ { runs = $2 }
        /^#[0-9]+.* cov: / { for (i = 1; i < NF; i++) if ($i == "cov:") edges = $(i + 1) }
        /^cpu / { cpu = $2 + $3 }
        END { printf "%-12s %9d runs %5.0f CPU s %6d edges  %s\n", target, runs, cpu, edges,
                     status ? "FAULT: see " FILENAME : "no fault" }' "$log"
    return "$status"
}

mkdir -p "$build/found"
prepare >&2
(($#)) || set -- "$build"/corpus/*
# Each run writes files, so they had best be in memory.
TMPDIR=$(mktemp -d -p /dev/shm)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT
faults=0
for target in "$@"; do
    fuzz "${target##*/}" || faults=1
done
exit "$faults"
