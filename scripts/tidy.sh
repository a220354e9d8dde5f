#!/usr/bin/env bash
# Runs clang-tidy on the files given, or on all that g++ compiles.
# Kernels are checked by nvcc's warnings. From version 21 on, clang-tidy passes over system headers,
# which makes it four times as quick.
set -euo pipefail
cd "$(dirname "$0")/.."
# In a tree of its own. Unless files are named, a framework folder is parsed once, as it is built.
build=build/lint
cmake --preset release -B $build -DHEADRACE_TESTS=ON -DHEADRACE_UNITY=$(($# == 0)) >/dev/null
if (($# == 0)); then
  mapfile -t sources < <(sed -n 's/^ *"file": "\(.*\.c[px][px]\)",\?$/\1/p' "$build/compile_commands.json" | sort -u)
  set -- "${sources[@]}"
fi
printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" clang-tidy-22 --quiet --checks=-bugprone-suspicious-include \
  -p "$build" 2>&1 |
  sed '/ warnings\? generated\.$/d'
