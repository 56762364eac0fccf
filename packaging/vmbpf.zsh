#compdef vmbpf
# Completion of vmbpf for zsh, from vmbpf --generate zsh.

_vmbpf() {
	local -a names=(@COMMANDS@) specs fields
	# Each option as name|letter|value|choices|commands|help.
	local -a records=(
@RECORDS@
	)
	local record help action dashes=${words[(i)--]}
	local command=${${${words[2,CURRENT-1]}:*names}[1]:-trace}

	if ((dashes < CURRENT)); then
		shift $dashes words
		((CURRENT -= dashes))
		_normal
		return
	fi
	for record in $records; do
		fields=("${(@s:|:)record}")
		[[ $fields[5] == *" $command "* ]] || continue
		case $fields[3] in
		FILE) action=_files ;;
		PATH) action=_directories ;;
		USER) action=_users ;;
		PID*) action='_sequence _pids' ;;
		LIST) action="_sequence compadd - $fields[4]" ;;
		*) action=${fields[4]:+"($fields[4])"} ;;
		esac
		help="[${${(j:|:)fields[6,-1]}//(#m)[][:\\]/\\$MATCH}]"
		[[ -z $fields[3] ]] || help+=":${fields[3]//:/\\:}:$action"
		specs+="*--$fields[1]${fields[3]:+=}$help"
		[[ -z $fields[2] ]] || specs+="*-$fields[2]${fields[3]:++}$help"
	done
	_arguments -s $specs "1:command:($names)" '*:file:_files'
}

_vmbpf "$@"
