#!/usr/bin/env bash
# Installs the Debian packages that `pip install` needs to build Headrace.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/set-up.sh

install_missing "${library_packages[@]}" "${python_packages[@]}" cmake ninja-build
