# shellcheck shell=bash
# Completes the commands, flags and values that the program's help names, and else file names.
_domino() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  local previous=${COMP_WORDS[COMP_CWORD - 1]}
  if [ "$COMP_CWORD" -eq 1 ] && [[ $word == -* ]]; then
    choices='--help --version'
  elif [ "$COMP_CWORD" -eq 1 ]; then
    choices=$("${COMP_WORDS[0]}" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -o -- '--[a-z][a-z-]*' | sort -u)
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    choices=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n "s/^ *$previous [^ ]*{\\(.*\\)}.*/\\1/p" | tr , ' ')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _domino domino
