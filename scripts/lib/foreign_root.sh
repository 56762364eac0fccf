# shellcheck shell=bash
# Unpacks Debian for another architecture into a directory, and changes nothing outside it.

readonly FOREIGN_PACKAGES=(bash dash coreutils grep sed mawk util-linux mount libc-bin busybox-static
	python3 python3-pytest fio dmsetup fdisk e2fsprogs kmod
	libc6-dev libbpf-dev libelf-dev libdw-dev zlib1g-dev libiberty-dev libbsd-dev uthash-dev
	libjson-c-dev libcapstone-dev libncurses-dev libunistring-dev liburing-dev libstdc++6)

# foreign_apt_options ARCHITECTURE DIRECTORY: prints them, one on each line.
foreign_apt_options() {
	mkdir -p "$2"/{lists,cache/archives}/partial
	touch "$2/status"
	printf -- '-o%s\n' APT::Architecture="$1" APT::Architectures="$1" APT::Sandbox::User=root \
		Dir::State::lists="$2/lists" Dir::State::status="$2/status" Dir::Cache="$2/cache" \
		Dir::Cache::archives="$2/cache/archives" Debug::NoLocking=1
}

# The little that the packages' own scripts would have done, which cannot run here.
configure_foreign_root() {
	local link
	mkdir -p "$1"/{dev,proc,sys,run,tmp,var/tmp}
	ln -sf mawk "$1/usr/bin/awk"
	echo 'root:x:0:0::/tmp:/bin/bash' >"$1/etc/passwd"
	# The linker would follow absolute links out of the directory.
	find "$1/usr/lib" -name '*.so' -lname '/*' | while read -r link; do
		ln -sfr "$1$(readlink "$link")" "$link"
	done
	/usr/bin/python3 -m compileall -qq -j0 "$1"/usr/lib/python3* || true
}

# make_foreign_root DIRECTORY APT-OPTION...
make_foreign_root() {
	local partial=$1.partial directory package
	say "unpacking Debian into $1"
	apt-get "${@:2}" -qq update
	apt-get "${@:2}" -qq install --download-only --no-install-recommends "${FOREIGN_PACKAGES[@]}"
	rm -rf "$partial"
	for directory in bin sbin lib; do
		mkdir -p "$partial/usr/$directory"
		ln -s "usr/$directory" "$partial/$directory"
	done
	for package in "$1".apt/cache/archives/*.deb; do
		dpkg --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$partial"
		rm "$package"
	done
	configure_foreign_root "$partial"
	mv "$partial" "$1"
}
