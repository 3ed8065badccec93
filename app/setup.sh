# Shared by app/run and tests/run: the system libraries, and a Python environment in .venv.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv

say() { echo "gabarites: $*" >&2; }

# Each row: what to look for, and its package for apt, dnf and pacman.
GL_NEEDS="libEGL.so.1 libegl1 mesa-libEGL libglvnd
libGL.so.1 libgl1 mesa-libGL libglvnd
libEGL_(mesa|nvidia) libgl1-mesa-dri,libegl-mesa0,libglx-mesa0 mesa-dri-drivers mesa
libX11.so.6 libx11-6 libX11 libx11
libXext.so.6 libxext6 libXext libxext"
TEST_NEEDS="Xvfb xvfb xorg-x11-server-Xvfb xorg-server-xvfb
xdotool xdotool xdotool xdotool
glslangValidator glslang-tools glslang glslang"

# Asks on a terminal whether sudo may run this line. With no terminal it may only if it needs no password.
may_use_sudo() {
    local answer
    command -v sudo >/dev/null || return 1
    if [ -t 0 ] && [ -t 2 ]; then
        say "system packages are missing. This would install them: sudo sh -c '$1'"
        read -r -p "Run it now? [y/N] " answer || return 1
        [[ $answer == [yY]* ]]
    else
        sudo -n true 2>/dev/null
    fi
}

# Installs what is missing, as root or through sudo; else prints the line to run, and fails.
install_system_needs() {
    [ "$(uname)" = Linux ] || return 0
    local libraries column=0 line="" missing=() row
    libraries=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null || true)
    if command -v apt-get >/dev/null; then column=1 line="apt-get update -qq && apt-get install -y -qq"
    elif command -v dnf >/dev/null; then column=2 line="dnf install -y"
    elif command -v pacman >/dev/null; then column=3 line="pacman -S --needed --noconfirm"
    fi
    while read -r -a row; do
        command -v "${row[0]}" >/dev/null || grep -qE "${row[0]}" <<<"$libraries" || missing+=("${row[column]//,/ }")
    done <<<"$1"
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ -z "$line" ]; then
        say "install the packages that provide: ${missing[*]}"
        return 1
    fi
    line="$line ${missing[*]}"
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    if [ ${#as_root[@]} = 0 ] || may_use_sudo "$line"; then
        say "installing ${missing[*]}"
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive sh -c "$line" >&2 </dev/null && return 0
    fi
    say "system packages are missing. Run: sudo sh -c '$line'"
    return 1
}

find_python() {
    local name
    for name in ${PYTHON:-} python3 python3.14 python3.13 python3.12 python3.11 python; do
        "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo "$name" && return 0
    done
    say "Python 3.11 or later is needed, and none was found; set PYTHON to its path"
    return 1
}

# uv installs several times as fast as pip. It reads none of pip's settings, so it is told pip's index.
install_with_uv() {
    local pip=("$1" -m pip --disable-pip-version-check) index
    if ! "$1" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("pip"))'; then
        python -m ensurepip >/dev/null || return 1
        pip[0]=python
    fi
    [ -d "$VENV/uv" ] || "${pip[@]}" install --quiet --no-compile --target "$VENV/uv" uv 2>/dev/null || return 1
    index=$("${pip[@]}" config list | sed -n "s/^[^=]*\.index-url='\(.*\)'$/\1/p" | sed -n 1p)
    "$VENV/uv/bin/uv" pip install --quiet --python "$VENV" ${index:+--default-index "$index"} --editable "$ROOT$2"
}

# Takes the extras to install, such as "[test]". Quick when nothing has changed.
make_environment() {
    local python="" stamp=$VENV/installed${1//[^a-z]/-} wanted
    wanted="$ROOT $(cksum <"$ROOT/pyproject.toml")"
    if [ ! -f "$stamp" ] || [ "$(cat "$stamp")" != "$wanted" ]; then
        say "setting up $VENV; this happens once"
        python=$(find_python) || exit 2
        python=$("$python" -c 'import sys; print(sys.executable)')
        "$python" -m venv --without-pip "$VENV" >&2 || exit 2
    fi
    unset PYTHONDONTWRITEBYTECODE  # uv installs no bytecode, and every start would compile numba's anew
    export PATH=$VENV/bin:$VENV/Scripts:$PATH
    [ -n "$python" ] || return 0
    if ! install_with_uv "$python" "$1" >&2; then
        python -m ensurepip >/dev/null || { say "Python has no pip. Run: sudo apt-get install python3-venv"; exit 2; }
        python -m pip install --quiet --disable-pip-version-check --editable "$ROOT$1" >&2 ||
            { say "pip could not install the dependencies; its reason is above"; exit 2; }
    fi
    echo "$wanted" | tee "$stamp" >"$VENV/installed"
}
