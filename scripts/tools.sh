# shellcheck shell=bash
# Finds or installs outside tools, in a cache outside the repository. Source this file.

KERNELVEIL_CACHE=${KERNELVEIL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/kernelveil}

conda_command() { command -v micromamba || command -v mamba || command -v conda; }

can_install_tools() { [[ $(uname -sm) == "Linux x86_64" ]] && { conda_command && command -v apt-get; } >/dev/null; }

# conda_prefix NAME SPEC...: prints the folder that holds these conda-forge packages, installing them once.
conda_prefix() (
    local prefix=$KERNELVEIL_CACHE/$1 installer
    shift
    mkdir -p "${prefix%/*}"
    exec 8>"$prefix.lock"
    ! command -v flock >/dev/null || flock 8
    if [[ ! -f $prefix/.specs || $(<"$prefix/.specs") != "$*" ]]; then
        installer=$(conda_command) || {
            echo "kernelveil: $* must be installed from conda-forge; install micromamba first" >&2
            return 2
        }
        echo "Installing $* into $prefix" >&2
        rm -rf "$prefix"
        CONDA_OVERRIDE_CUDA=13.0 "$installer" create --yes --quiet --prefix "$prefix" \
            --override-channels --channel conda-forge "$@" >&2 || return 2
        echo "$*" >"$prefix/.specs"
    fi
    echo "$prefix"
)

# Prints the home of a JDK 25 or later.
jdk_home() {
    local home javac
    javac=$(command -v javac) && javac=$(readlink -f "$javac")
    for home in "${JAVA_HOME:-}" "${javac%/bin/javac}" /usr/lib/jvm/* "$HOME"/.sdkman/candidates/java/* \
        /Library/Java/JavaVirtualMachines/*/Contents/Home; do
        if [[ -x $home/bin/javac ]] && grep -Eqs '^JAVA_VERSION="(2[5-9]|[3-9][0-9])' "$home/release"; then
            echo "$home"
            return
        fi
    done
    home=$(conda_prefix jdk openjdk=25) && echo "$home/lib/jvm"
}

maven_command() {
    local prefix
    command -v mvn || { prefix=$(conda_prefix maven --no-deps maven) && echo "$prefix/bin/mvn"; }
}

# The compiler that the committed loader is built with.
zig_command() {
    local prefix
    prefix=$(conda_prefix zig zig=0.15.2) && echo "$prefix/bin/zig"
}

# cuda_prefix VERSION: a toolkit with nvcc, its host compiler, and the shared and static runtime.
cuda_prefix() {
    conda_prefix "cuda${1%.*}" "cuda-version=$1" cuda-nvcc cuda-cudart-dev cuda-cudart-static cuda-driver-dev
}

# NVIDIA's own readers, which tests and benchmarks compare with.
peer_prefix() {
    conda_prefix peer cuda-version=13.2 cuda-cuobjdump cuda-nvdisasm cuda-cuxxfilt
}

# What vendors run on their binaries after linking, and the linters for everything that is not Java.
workbench_prefix() {
    conda_prefix workbench binutils patchelf elfutils lld=20 llvm-tools=20 gdb make clang-format=20 shellcheck ruff
}

# The browser that the HTML report is tested in. conda-forge has none, so it comes from Debian's packages.
chromium_command() {
    local as_root=()
    command -v chromium || command -v chromium-browser || command -v google-chrome || {
        ((EUID == 0)) || as_root=(sudo)
        echo "Installing chromium with apt-get" >&2
        "${as_root[@]}" apt-get update --quiet >&2
        "${as_root[@]}" apt-get install --yes --quiet --no-install-recommends chromium fonts-dejavu-core >&2 &&
            command -v chromium
    }
}

# debian_packages PACKAGE...: installs those that are missing, which needs root or sudo.
debian_packages() {
    local absent=() package apt=(env DEBIAN_FRONTEND=noninteractive apt-get --quiet --yes --no-install-recommends)
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || absent+=("$package")
    done
    ((${#absent[@]} > 0)) || return 0
    echo "Installing ${absent[*]}" >&2
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    { "${apt[@]}" update && "${apt[@]}" install "${absent[@]}"; } >&2
}

# debian_files PACKAGE PATH: prints where that part of the package lies, unpacking it once.
debian_files() {
    local folder=$KERNELVEIL_CACHE/corpus/$1 draft
    if [[ ! -d $folder ]]; then
        mkdir -p "${folder%/*}"
        draft=$(mktemp -d "$folder.XXXXXX")
        (cd "$draft" && apt-get download --quiet "$1" >&2 && dpkg -x "$1"_*.deb "$1") && mv "$draft/$1" "$folder"
        rm -r "$draft"
    fi
    realpath -e "$folder/$2"
}

# Compilers and emulators for Windows and Arm, which conda-forge does not all have.
foreign_tools() {
    debian_packages gcc-mingw-w64-x86-64 wine wine64 osslsigncode openssl g++-aarch64-linux-gnu qemu-user
}

# Keeps Wine running between programs, in a prefix that is made once.
start_wine() {
    export WINEPREFIX=$KERNELVEIL_CACHE/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
    mkdir -p "$WINEPREFIX"
    wineserver --persistent=300 >/dev/null 2>&1 || true
    wine cmd /c exit >/dev/null 2>&1
}

stop_wine() { WINEPREFIX=$KERNELVEIL_CACHE/wine wineserver --kill; }

# What vendors build and script with.
integration_prefix() {
    conda_prefix integration cmake ninja actionlint zsh python=3.9
}

# What vendors pack their binaries with, and what their customers unpack them with.
packaging_prefix() {
    conda_prefix packaging python=3.13 pip wheel auditwheel patchelf conda-package-handling \
        libarchive zip unzip tar gzip xz zstd bzip2 lz4-c
}

# An OpenCL platform for the CPU, and the compilers that make SPIR-V.
opencl_prefix() {
    conda_prefix opencl pocl-cpu=7.1 ocl-icd opencl-headers clang-19 llvm-spirv-19 spirv-tools
}

# The Python binding that sealed OpenCL modules are built with.
pyopencl_prefix() {
    conda_prefix pyopencl python=3.13 pyopencl
}
