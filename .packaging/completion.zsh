#compdef hpcsample
# Zsh completion for hpcsample. It asks the program for its options.

local program=${~words[1]} name value choices action
local -a subcommand specs

if ((CURRENT > 2)) && [[ $words[2] == (report|diff|stacks|doctor) ]]; then
  subcommand=($words[2])
  shift words
  ((CURRENT--))
fi

_hpcsample_events() { compadd -- ${(f)"$($program -L | awk '/^  [^ ]/ { print $1 }')"} }

_hpcsample_command() {
  if ((CURRENT == 1)); then compadd report diff stacks doctor; fi
  _normal
}

$program $subcommand --help=words 2>/dev/null | while read -r name value choices; do
  case $value in
    DIR) action=_directories ;;
    FILE) action=_files ;;
    PID) action=_pids ;;
    CMD) action='_command_names -e' ;;
    EVENT*) action=_hpcsample_events ;;
    *) action="($choices)" ;;
  esac
  if [[ -z $value ]]; then
    specs+=("*$name")
  elif [[ $name == --* ]]; then
    specs+=("*$name=:${value//:/\\:}:$action")
  else
    specs+=("*$name:${value//:/\\:}:$action")
  fi
done

case $subcommand in
  report | diff) _arguments -S $specs '*:measurement:_files' ;;
  stacks) _arguments -S $specs '*:process:_pids' ;;
  doctor) _arguments $specs ;;
  *) _arguments -S -A '-*' $specs '*::command:_hpcsample_command' ;;
esac
