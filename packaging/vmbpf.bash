# Completion of vmbpf for bash, from vmbpf --generate bash.
# shellcheck shell=bash

# Prints each option as name|letter|value|choices|commands|help.
_vmbpf_options() {
	local records=(
@RECORDS@
	)
	printf '%s\n' "${records[@]}"
}

_vmbpf_files() {
	compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(compgen "$@")
}

# _vmbpf_value VALUE CHOICES WORD
_vmbpf_value() {
	local last=${3##*,} words=$2
	case $1 in
	FILE) _vmbpf_files -f -- "$3" && return ;;
	PATH) _vmbpf_files -d -- "${3:-/sys/fs/cgroup/}" && return ;;
	USER) words=$(compgen -u) ;;
	PID*) words=$(cd /proc && echo [0-9]*) ;;
	esac
	mapfile -t COMPREPLY < <(compgen -P "${3%"$last"}" -W "$words" -- "$last")
}

# _vmbpf_launched INDEX: completes the command whose name is that word.
_vmbpf_launched() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif ((COMP_CWORD == $1)); then
		mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
	else
		_vmbpf_files -f -- "${COMP_WORDS[COMP_CWORD]}"
	fi
}

_vmbpf() {
	local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
	local commands='@COMMANDS@' command=trace words=() i name letter value choices takers
	COMPREPLY=()

	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} != -- ]] || { _vmbpf_launched $((i + 1)); return; }
		[[ $command != trace || " $commands " != *" ${COMP_WORDS[i]} "* ]] ||
			command=${COMP_WORDS[i]}
	done
	# bash splits --name=value into three words.
	if [[ $word == = ]]; then
		word=
	elif [[ $before == = ]]; then
		before=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	while IFS='|' read -r name letter value choices takers _; do
		if [[ $value && ($before == "--$name" || ($letter && $before == "-$letter")) ]]; then
			_vmbpf_value "$value" "$choices" "$word"
			return
		fi
		[[ $takers != *" $command "* ]] || words+=("--$name")
	done < <(_vmbpf_options)

	if [[ $word == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "${words[*]}" -- "$word")
	elif [[ $command == trace ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
	else
		_vmbpf_files -f -- "$word"
	fi
}

complete -F _vmbpf vmbpf
