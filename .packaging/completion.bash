# shellcheck shell=bash
# Bash completion for hpcsample. It asks the program for its options.

# Offers those of the lines on standard input that start with the word being completed.
_hpcsample_offer() {
  local line
  while IFS= read -r line; do
    if [[ -n $line && $line == "$current"* ]]; then COMPREPLY+=("$line"); fi
  done
}

_hpcsample_value() {
  case $1 in
    DIR) compopt -o dirnames 2>/dev/null ;;
    FILE) compopt -o default 2>/dev/null ;;
    PID) _hpcsample_offer < <(ps -u "$UID" -o pid= | tr -d ' ') ;;
    CMD) _hpcsample_offer < <(compgen -c -- "$current") ;;
    EVENT*) _hpcsample_offer < <("$program" -L | awk '/^  [^ ]/ { print $1 }') ;;
    *) _hpcsample_offer < <(tr ' ' '\n' <<<"$2") ;;
  esac
}

_hpcsample() {
  local program=${COMP_WORDS[0]/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]}
  local subcommand=() i=1 name value choices word
  local -A value_of=() choices_of=()
  COMPREPLY=()
  if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} =~ ^(report|diff|stacks|doctor)$ ]]; then
    subcommand=("${COMP_WORDS[1]}")
    i=2
  fi
  while read -r name value choices; do
    value_of[$name]=$value
    choices_of[$name]=$choices
  done < <("$program" "${subcommand[@]}" --help=words 2>/dev/null)

  for (( ; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == -* && -n ${value_of[$word]-} ]]; then
      ((i++))
      # Bash makes words of their own of the "=", "@" and ":" in "--event=perf::cycles@f99".
      if [[ ${COMP_WORDS[i]} == = ]]; then ((i++)); fi
      while ((i < COMP_CWORD)) && [[ ${COMP_WORDS[i + 1]} =~ ^[=@:]+$ ]]; do ((i += 2)); done
      if ((i >= COMP_CWORD)); then
        _hpcsample_value "${value_of[$word]}" "${choices_of[$word]}"
        return 0
      fi
    elif [[ $word != -* && ${#subcommand[@]} == 0 ]]; then
      # The rest belongs to the profiled command.
      if declare -F _command_offset >/dev/null; then _command_offset "$i"; else compopt -o default; fi
      return 0
    fi
  done

  case $current:${subcommand[*]} in
    -*) _hpcsample_offer < <(printf '%s\n' "${!value_of[@]}") ;;
    *:report | *:diff)
      _hpcsample_value DIR
      _hpcsample_offer < <(compgen -f -X '!*.hpcsample' -- "$current")
      compopt -o filenames -o plusdirs 2>/dev/null
      ;;
    *:stacks) _hpcsample_value PID ;;
    *:doctor) ;;
    */*) _hpcsample_value FILE ;;
    *)
      if ((COMP_CWORD == 1)); then _hpcsample_offer < <(printf '%s\n' report diff stacks doctor); fi
      if [[ -n $current ]]; then _hpcsample_value CMD; fi
      ;;
  esac
  return 0
}

complete -F _hpcsample hpcsample
