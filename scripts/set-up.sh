# shellcheck shell=bash
# These functions install dependencies for the other scripts. Source this file from the project's root.

# A build by pip needs only these, since pip can supply CMake and Ninja.
library_packages=(g++ pkg-config
  libavcodec-dev libavformat-dev libavutil-dev libswresample-dev libswscale-dev libcli11-dev libebur128-dev libfmt-dev libhwy-dev
  libbz2-dev libdeflate-dev libgdcm-dev libgeotiff-dev libisal-dev libproj-dev libnifti2-dev libpng-dev libtiff-dev zlib1g-dev
  libopencv-core-dev libopencv-imgproc-dev libopencv-photo-dev
  liblzf-dev libpugixml-dev libssl-dev libtbb-dev libturbojpeg0-dev libxxhash-dev libyaml-cpp-dev nlohmann-json3-dev)
# shellcheck disable=SC2034 # Each script takes the lists that it needs.
build_packages=(cmake ninja-build ffmpeg "${library_packages[@]}")
python_packages=(python3-dev python3-venv)
# shellcheck disable=SC2034
test_packages=(doctest-dev libnanoflann-dev librapidcheck-dev "${python_packages[@]}")
# shellcheck disable=SC2034
sanitizer_packages=(clang-22 libclang-rt-22-dev)

# Prints those of the packages that are not installed.
missing_packages() {
  local package
  for package in "$@"; do
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
      echo "$package"
    fi
  done
}

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. The build needs your system's: $*"
    return
  fi
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  if ((${#missing[@]} == 0)); then return; fi
  echo "Installing with apt-get: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. Have them installed, and run this again." >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq || echo "Some package lists could not be updated; going on."
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Fails, and says what to install, if Debian lacks something that a build by pip needs.
# HEADRACE_BUILD_PYTHON is the Python that pip builds for.
require_wheel_packages() {
  if ! command -v dpkg-query >/dev/null; then return; fi
  local missing headers version
  mapfile -t missing < <(missing_packages "${library_packages[@]}")
  read -r version headers < <("$HEADRACE_BUILD_PYTHON" -c \
    'import sysconfig; print(sysconfig.get_python_version(), sysconfig.get_path("include"))')
  if [[ ! -e $headers/Python.h ]]; then missing+=("python$version-dev"); fi
  if ((${#missing[@]} == 0)); then return; fi
  # CMake does not wrap an indented line, so the command can be copied.
  cat >&2 <<END
Headrace's build needs packages that are not installed. Run this, and then pip again:
  sudo apt-get update && sudo apt-get install --no-install-recommends ${missing[*]}
If these libraries are installed in another way, give pip --config-settings=cmake.define.HEADRACE_CHECK_PACKAGES=OFF
END
  return 1
}

# Runs pip. A build by pip has its own, so it never comes to apt-get.
run_pip() {
  if [[ -z ${HEADRACE_BUILD_PYTHON:-} ]]; then
    python3 -m pip --version &>/dev/null || install_missing python3-pip || true
  fi
  "${HEADRACE_BUILD_PYTHON:-python3}" -m pip --quiet --disable-pip-version-check "$@"
}

# Debian 12 has no LASzip, but the source package of PyPI's laszip holds all of its source. Without
# it the build goes on, and only LAZ files are refused.
fetch_laszip() {
  local checksum=9ddf91649b519db308f63d772a19e7647458f5d5512e3d927629f0196b9c6216 folder=build/laszip-source
  if [[ -e $folder/src/laszip.hpp ]]; then return; fi
  echo "Downloading with pip, into $folder: LASzip"
  mkdir -p $folder
  echo "laszip==0.3.0 --hash=sha256:$checksum" >$folder/requirements.txt
  if run_pip download --no-deps --no-binary laszip --dest $folder --requirement $folder/requirements.txt; then
    tar -xf $folder/laszip-0.3.0.tar.gz -C $folder --strip-components 4 --wildcards '*/src/vendor/LASzip-*'
  else
    echo "That failed, so this build will not read LAZ."
  fi
}

# Without NVIDIA's nvJPEG2000 the build goes on, and libavcodec decodes JPEG 2000.
fetch_nvjpeg2000() {
  if [[ -e build/nvjpeg2000/nvidia/nvjpeg2k/lib/libnvjpeg2k.so.0 ]]; then return; fi
  if ! command -v "${CUDACXX:-nvcc}" >/dev/null && [[ ! -x /usr/local/cuda/bin/nvcc ]]; then return; fi
  echo "Installing with pip, into build/nvjpeg2000: NVIDIA's nvJPEG2000"
  run_pip install --no-deps --target build/nvjpeg2000 'nvidia-nvjpeg2k-cu13==0.11.*' ||
    echo "That failed, so this build will decode JPEG 2000 on the CPU."
}

# These options of CMake build the Python package too, for the Python that make_test_python makes.
# shellcheck disable=SC2034
python_options=(-DHEADRACE_PYTHON=ON "-DPython_EXECUTABLE=$PWD/build/python/bin/python")

make_test_python() {
  if build/python/bin/python -c 'import nanobind, numpy, pandas' 2>/dev/null; then return; fi
  echo "Installing with pip, into build/python: nanobind, NumPy and pandas"
  python3 -m venv --clear build/python
  build/python/bin/pip install --quiet --disable-pip-version-check 'nanobind==3.1.*' 'numpy==2.*' 'pandas==2.*'
}

# Configures and builds the release preset. The arguments are passed to CMake.
build_release() {
  fetch_laszip
  fetch_nvjpeg2000
  cmake --preset release --log-level=WARNING "$@" >/dev/null
  cmake --build --preset release --parallel "$(nproc)"
}
