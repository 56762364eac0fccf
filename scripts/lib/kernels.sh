# shellcheck shell=bash
# Finds Debian's kernels in the indexes of its suites, and unpacks them into a cache.
# It needs foreign_root.sh, and changes nothing outside the cache.

readonly CACHE=${VMBPF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vmbpf}
readonly RELEASES=(bookworm trixie)
# No guest has these devices, and indexing their modules is most of the work of unpacking. Of net/
# that leaves dns_resolver and sunrpc, which NFS needs.
readonly UNUSED_MODULES=(sound 'net/[!ds]*' 'net/d[!n]*' 'net/s[!u]*'
	drivers/{gpu,iio,infiniband,input,media,net,scsi,staging,usb})

# mirror_of LABEL: where this machine's apt gets that archive.
mirror_of() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

kernel_sources() {
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" main security release
	main=${VMBPF_MIRROR:-$(mirror_of Debian)}
	security=$(mirror_of Debian-Security)
	[[ $main ]] ||
		die 125 "apt knows no Debian mirror; run apt-get update, or set VMBPF_MIRROR to one's URL"
	for release in "${RELEASES[@]}"; do
		echo "$deb $main $release main"
		echo "$deb $main $release-backports main"
		[[ -z $security ]] || echo "$deb $security $release-security main"
	done
}

# kernel_apt ARCHITECTURE PROGRAM ARGUMENT...: runs apt-get or apt-cache on those suites.
kernel_apt() {
	local state=$CACHE/kernels-$1/apt options
	mapfile -t options < <(foreign_apt_options "$1" "$state")
	"$2" "${options[@]}" -oDir::Etc::SourceList="$state/sources.list" -oDir::Etc::SourceParts=- \
		-oDir::Cache::pkgcache=pkgcache.bin "${@:3}"
}

# name_kernels ARCHITECTURE: turns package names into lines of "NAME PACKAGE", oldest series first.
name_kernels() {
	sed -En "s/^linux-image-([0-9]+\.[0-9]+)[.+][^-]*(-[0-9]+)?(-cloud|-rt)?-$1(-16k)?$/\1 & \3\4/p" |
		sort -V | awk '
			function offer(name, package) {
				if (!(name in packages))
					names[count++] = name
				packages[name] = package
			}
			{
				flavour = $3 == "-cloud" ? "" : $3 == "" ? "-stock" : $3
				offer($1 flavour, $2)
				offer("newest" flavour, $2)
			}
			END { for (i = 0; i < count; i++) print names[i], packages[names[i]] }' | sort -V
}

# Waits for any other run that is writing to the cache. Call it in a subshell.
lock_kernels() {
	mkdir -p "$CACHE/kernels-$1/apt"
	exec 9>"$CACHE/kernels-$1/lock"
	flock 9
}

read_indexes() {
	kernel_sources >"$CACHE/kernels-$1/apt/sources.list" || exit
	kernel_apt "$1" apt-get -qq update >&2 || die 125 "cannot read the indexes of Debian's suites"
	kernel_apt "$1" apt-cache pkgnames linux-image- | name_kernels "$1"
}

list_kernels() (
	lock_kernels "$1"
	read_indexes "$1"
)

# unpack_kernel ARCHITECTURE PACKAGE TREE: leaves TREE/vmlinuz and TREE/lib/modules.
unpack_kernel() (
	local parts archive unused=("${UNUSED_MODULES[@]/#/--exclude=*/kernel/}")
	# The image and the modules of a recent kernel are in packages that this one depends on.
	mapfile -t parts < <(kernel_apt "$1" apt-cache depends --important "$2" |
		awk '$1 ~ /Depends:/ && $2 ~ /^linux-(base|binary|modules)-[0-9]/ && $2 !~ /unsigned/ {
			print $2 }')
	say "unpacking $2 into ${3%/*}"
	rm -rf "$3.partial"
	mkdir -p "$3.partial/usr/lib"
	cd "$3.partial" || exit
	ln -s usr/lib lib
	kernel_apt "$1" apt-get -qq download "$2" "${parts[@]}" || die 125 "cannot download $2"
	for archive in *.deb; do
		dpkg --fsys-tarfile "$archive" | tar -x --keep-directory-symlink "${unused[@]}"
		rm "$archive"
	done
	ln -s "$(find . -type f -name 'vmlinuz*' -print -quit)" vmlinuz
	depmod -b . "$(ls lib/modules)"
	mv "$3.partial" "$3"
)

# fetch_kernel ARCHITECTURE NAME: makes $CACHE/kernels-ARCHITECTURE/NAME, unless it is there.
fetch_kernel() (
	local directory=$CACHE/kernels-$1 known package
	[[ ! -e $directory/$2/vmlinuz ]] || return 0
	lock_kernels "$1"
	known=$(read_indexes "$1")
	package=$(awk -v name="$2" '$1 "" == name { print $2 }' <<<"$known")
	[[ $package ]] ||
		die 2 "Debian has no kernel '$2' for $1; choose from $(cut -d' ' -f1 <<<"$known" | xargs)"
	[[ -d $directory/$package ]] || unpack_kernel "$1" "$package" "$directory/$package"
	ln -sfn "$package" "$directory/$2"
)
