#!/usr/bin/env bash
# Runs clang-tidy on the files that g++ compiles. Kernels are checked by nvcc's warnings instead.
#   scripts/tidy.sh           what has changed since the branch left origin/main, or everything if
#                             there is no such branch or no change
#   scripts/tidy.sh --all     everything
#   scripts/tidy.sh FILE...   these files
# From version 21 on, clang-tidy skips system headers, which makes it four times as quick.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/set-up.sh
make_test_python

# This build tree has no precompiled header, since Clang cannot read g++'s. Unless files are named,
# each folder is parsed as one file, as it is built.
build=build/lint
configure() {
  cmake --preset release -B $build -DHEADRACE_TESTS=ON -DHEADRACE_UNITY="$1" -Dccache=OFF \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON "${python_options[@]}" >/dev/null
}
if [[ ${1:---all} == --all ]]; then
  configure ON
  base=
  if (($# == 0)); then base=$(git merge-base HEAD origin/main 2>/dev/null) || true; fi
  if [[ -n $base ]] && git diff --quiet "$base"; then base=; fi
  sources=$(scripts/changed_sources.py $build "$base")
else
  configure OFF
  sources=$(printf '%s\n' "$@")
fi
printf '%s' "$sources" | xargs -r -d '\n' -n 1 -P "$(nproc)" \
  clang-tidy-22 --quiet --checks=-bugprone-suspicious-include -p $build 2>&1 |
  sed '/ warnings\? generated\.$/d'
