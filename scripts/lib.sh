# shellcheck shell=bash
# What the other scripts share: where things are, and how they get installed.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Checkouts may share one through a link.
deps=$(readlink -m "$root/.deps")

say() { printf '==> %s\n' "$*" >&2; }
die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# With these, ctest leaves the report that scripts/check_skips.py reads in the build folder.
# shellcheck disable=SC2034
skip_report=tests.xml
# shellcheck disable=SC2034
report_skips=(--output-junit "$skip_report" --test-output-size-passed 100000000)

# install_debian PACKAGE...: needs root or sudo only when one is missing.
install_debian() {
    command -v dpkg-query >/dev/null ||
        die "set-up knows Debian only; docs/building.md lists what plain cmake needs elsewhere"
    local missing=() package as_root=()
    for package; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing ${missing[*]}"
    # One unreachable third-party source fails the update; the install says whether that mattered.
    "${as_root[@]}" apt-get -qq update || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "${missing[@]}"
}

# provide NAME RECIPE ARGUMENT...: runs "RECIPE .deps/NAME ARGUMENT..." unless that has been done.
provide() {
    local folder=$deps/$1 recipe=$2
    shift 2
    [[ $(cat "$folder.done" 2>/dev/null) == "$folder $recipe $*" ]] && return 0
    say "Setting up ${folder#"$root"/}"
    rm -rf "$folder" "$folder.done"
    mkdir -p "$deps"
    "$recipe" "$folder" "$@"
    echo "$folder $recipe $*" >"$folder.done"
}

# from_conda FOLDER [--no-deps] PACKAGE=VERSION...
from_conda() {
    local folder=$1 conda
    shift
    conda=$(type -P micromamba mamba conda | head -n 1) || true
    [[ $conda ]] || die "this needs micromamba, mamba or conda on the PATH, to get $* from conda-forge.
micromamba is one file and needs no root: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    MAMBA_ROOT_PREFIX=$deps/mamba CONDA_PKGS_DIRS=$deps/mamba/pkgs \
        "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
}

# The Debian mirror that this system uses.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI)' |
        awk '/\/debian\/?$/ && !found { print; found = 1 } END { if (!found) print "http://deb.debian.org/debian" }'
}

# from_debian FOLDER SUITE PACKAGE VERSION: unpacks one package of any suite. apt gets a private source
# list and state, so the system is untouched and root is not needed.
from_debian() {
    local folder=$1 suite=$2 package=$3 version=$4 state=$deps/apt/$2
    rm -rf "$state"
    mkdir -p "$state/lists/partial" "$state/cache"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $suite main" >"$state/list"
    local apt=(apt-get -qq "-oDir::Etc::SourceList=$state/list" -oDir::Etc::SourceParts=-
        "-oDir::State::Lists=$state/lists" "-oDir::Cache=$state/cache" "-oAPT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    if ! (cd "$state" && "${apt[@]}" download "$package=$version"); then
        # A suite in testing keeps only its newest version.
        say "Debian $suite no longer has $package $version: taking its current version"
        (cd "$state" && "${apt[@]}" download "$package")
    fi
    dpkg-deb -x "$state/$package"_*.deb "$folder"
    rm -rf "$state"
}

# with_dependencies FOLDER SUITE PACKAGE...: unpacks the packages and all that they need, down to the C
# library. apt gets a private source list, and a state in which nothing is installed.
with_dependencies() {
    local folder=$1 suite=$2 state=$deps/apt/$2-root package
    shift 2
    rm -rf "$state"
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial"
    : >"$state/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) $suite main" >"$state/list"
    local apt=(apt-get -qq "-oDir::Etc::SourceList=$state/list" -oDir::Etc::SourceParts=- -oDebug::NoLocking=1
        "-oDir::State::Lists=$state/lists" "-oDir::State::status=$state/status" "-oDir::Cache=$state/cache"
        "-oAPT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends "$@"
    for package in "$state"/cache/archives/*.deb; do
        dpkg-deb -x "$package" "$folder"
    done
    rm -rf "$state"
}

# Intel's driver opens the compiler, udev and netlink libraries at run time. Its firmware library is left
# out: that would talk to the /dev/mei0 of the real machine.
provide_intel_driver() {
    provide intel-gpu with_dependencies forky libze-intel-gpu1 libze1 libigc2 libigdfcl2 libudev1 libnl-genl-3-200 libdrm2
}

provide_igt() {
    install_debian debian-archive-keyring
    provide igt with_dependencies forky igt-gpu-tools-tests igt-gpu-tools
}

# build_sycl SOURCE [FLAG...]: installs DPC++ (3.4 GB), compiles into build/bin/, and sets $program to the result.
# It also puts DPC++'s runtime on the library path.
build_sycl() {
    provide dpcpp from_conda dpcpp_linux-64=2025.3.2
    program=$root/build/bin/$(basename "${1%.*}")
    say "Compiling $1"
    PATH=$deps/dpcpp/bin:$PATH icpx -fsycl -std=c++20 -O2 -g "$@" -o "$program"
    export LD_LIBRARY_PATH=$deps/dpcpp/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# build_sanitized address|thread LEVEL TARGET...: builds into build-SANITIZER-LEVEL/, and sets $sanitized to that.
build_sanitized() {
    local sanitizer=$1 level=$2
    shift 2
    sanitized=$root/build-$sanitizer-$level
    install_debian libclang-rt-19-dev llvm-19
    [[ -f $sanitized/build.ninja ]] || cmake -S "$root" -B "$sanitized" -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 \
        "-DNADIR_SANITIZER=$sanitizer" "-DNADIR_SANITIZER_LEVEL=-$level" >&2
    cmake --build "$sanitized" --parallel "$(nproc)" --target "$@" >&2
    mkdir -p "$sanitized/lib/nadir"
    ln -sf "$root"/build/lib/nadir/{nadir-compiler,llvm-spirv} "$sanitized/lib/nadir"
}
