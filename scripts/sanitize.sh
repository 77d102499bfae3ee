#!/usr/bin/env bash
# Install a build with index checks and GCC's sanitizers into the active environment, and test it.
set -euo pipefail
cd "$(dirname "$0")/.."
CFLAGS=-fno-sanitize-recover=all pip install -q ".[test]" -Csetup-args=-Dboundscheck=true \
  -Csetup-args=-Db_sanitize=address,undefined -Csetup-args=-Db_lundef=false \
  -Csetup-args=-Doptimization=1
# Python itself is not instrumented, and never frees some of its memory.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so)" \
  ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:quarantine_size_mb=32 pytest "$@"
