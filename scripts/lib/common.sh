# shellcheck shell=bash
# What every script starts with: strict mode, the repository as working directory, and messages.

set -euo pipefail

SCRIPT=$(realpath "$0")
REPOSITORY=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
cd "$REPOSITORY"
export PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "${SCRIPT##*/}: $*" >&2
}

# die STATUS MESSAGE
die() {
	say "${@:2}"
	exit "$1"
}

# Prints the comment that opens the script.
usage() {
	sed -n '2,/^$/s/^# \?//p' "$SCRIPT"
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die 1 "'$1' needs root and sudo is not installed; run this script as root"
	fi
}
