# shellcheck shell=bash
# Shared by the scripts that run a build with HEADRACE_SANITIZE. Source it from the project's root.

# A report in a worker only fails that worker's input, which many tests expect. So reports go to
# files in this folder, which show_reports must then be asked about.
send_reports_to() {
  local symbolizer
  symbolizer=$(command -v llvm-symbolizer || command -v addr2line)
  rm -f "$1"/report.*
  # LASzip does not free all that it took for a broken file.
  echo leak:liblaszip >"$1/leaks"
  export ASAN_OPTIONS=log_path=$1/report:external_symbolizer_path=$symbolizer
  export UBSAN_OPTIONS=print_stacktrace=1
  export LSAN_OPTIONS=suppressions=$1/leaks:print_suppressions=0
}

# Fails if there is one. The DICOM reader's child is there to die within GDCM, or at its memory limit.
show_reports() {
  local report status=0
  for report in "$1"/report.*; do
    if [[ ! -e $report ]] || grep -qE '#[01] .*(libgdcm|/gdcm-3)' "$report" ||
      [[ $(head -n 2 "$report") == *'out of memory'* ]]; then
      continue
    fi
    cat "$report"
    status=1
  done
  return $status
}
