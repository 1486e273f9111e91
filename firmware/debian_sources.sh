# Sourced by the scripts that build emulated boards.

# fetch_sources PACKAGE...: unpacks Debian 13's, which has a recent MicroPython, in the current folder.
# A private apt state leaves this machine's own untouched.
fetch_sources() {
    mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
    : "${mirror:?no Debian mirror is known; run apt-get update, or set DEBIAN_MIRROR}"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" >sources.list
    mkdir -p lists/partial cache
    private_apt update
    private_apt source "$@"
}

private_apt() {
    apt-get -q -o Dir::Etc::sourcelist="$PWD/sources.list" -o Dir::Etc::sourceparts=- \
        -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}

# Frozen modules are compiled by the mpy-cross that Evoboard depends on, which saves building one.
MICROPY_MPYCROSS=$("${PYTHON:-python3}" -c 'import mpy_cross; print(mpy_cross.mpy_cross)')
export MICROPY_MPYCROSS

# build_once TARGET: runs the caller's `build` in a scratch folder unless TARGET exists, and prints TARGET.
build_once() {
    mkdir -p "$(dirname "$1")"
    exec 9>"$(dirname "$1")/lock" # Test processes may ask at the same time.
    flock 9
    if [ ! -e "$1" ]; then
        work=$(mktemp -d "$(dirname "$1")/work.XXXXXX")
        trap 'rm -rf "$work"' EXIT
        cd "$work"
        build >&2
    fi
    echo "$1"
}
