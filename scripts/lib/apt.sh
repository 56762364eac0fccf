# shellcheck shell=bash
# Installs packages with apt, and leaves their services off.

readonly POLICY=/usr/sbin/policy-rc.d

has_apt() {
	command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# Runs a command as root, and shows its output only if it fails.
quietly() {
	local output
	output=$(as_root env DEBIAN_FRONTEND=noninteractive "$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
}

refresh_packages() {
	[[ ! ${refreshed:-} ]] || return 0
	refreshed=1
	quietly apt-get update || say "could not refresh the package lists; trying with the old ones"
}

# Prints the first of the names joined by | that the release carries, or else the last.
first_carried() {
	local name
	for name in ${1//|/ }; do
		[[ $1 == *'|'* && $(LC_ALL=C apt-cache policy "$name") != *'Candidate: '[0-9]* ]] || break
	done
	echo "$name"
}

# Prints those of the packages that are not installed, after choosing among alternatives.
missing_packages() {
	local installed wanted name
	installed=$'\n'$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')$'\n'
	for wanted; do
		[[ $installed != *$'\n'"installed ${wanted%%|*}"$'\n'* ]] || continue
		name=$(first_carried "$wanted")
		[[ $installed == *$'\n'"installed $name"$'\n'* ]] || echo "$name"
	done | sort -u
}

# Packages ask this program before they start a service. An administrator's own is left alone.
forbid_services() {
	[[ ! -e $POLICY ]] || return 0
	trap 'as_root rm -f $POLICY' EXIT
	printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin $POLICY
}

# The tests start servers of their own, so those installed for them need not start at boot either.
disable_services() {
	local package
	for package; do
		[[ $package != @(redis-server|postgresql|nginx|prometheus) ]] ||
			quietly update-rc.d "$package" disable
	done
}

# Call it in a subshell, as it sets a trap.
install_packages() {
	local missing
	# Without package lists, every alternative would look as if the release lacked it.
	[[ $(apt-cache pkgnames apt-doc) && ! $(missing_packages "$@") ]] || refresh_packages
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	say "installing ${missing[*]}"
	forbid_services
	quietly apt-get -y -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" ||
		die 1 "apt-get failed; scripts/lib/packages.txt names what vmbpf needs"
	disable_services "${missing[@]}"
	say "installed ${#missing[@]} packages"
}
