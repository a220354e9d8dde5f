# shellcheck shell=bash
# Completes headrace's arguments in bash. It asks the program for its commands, options, stages and pipelines.

_headrace() {
  local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help | grep -oE -- '--[a-z-]+' | sort -u)
  elif [[ $previous == --device ]]; then
    choices="auto cpu cuda"
  elif [[ $previous == --format ]]; then
    choices=$("$program" "$command" --help | sed -n '/--format TEXT:/{s/.*{\(.*\)}.*/\1/;s/,/ /g;p}')
  elif [[ $previous == stages ]]; then
    choices=$("$program" stages | cut -d' ' -f1)
  elif [[ $previous =~ ^(run|submit|check|conform|explain|pipelines)$ ]]; then
    choices=$("$program" pipelines | cut -d' ' -f1)
  fi 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _headrace headrace
