#!/usr/bin/env bash
# Run `check` and a short term with Windows Python, under Wine on Debian 12. It needs micromamba, and the packages
# wine, wine64 and binutils-mingw-w64-x86-64.
#
#     scripts/windows.sh FOLDER
#
# FOLDER keeps the Windows installation (about 2 GB) for the next run.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${1:?Name a folder for the Windows installation.}"
cd "$1"

# NumPy needs conda's C runtime rather than Wine's. The first override stops Wine from fetching Mono and Gecko.
export WINEPREFIX=$PWD/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;ucrtbase=n,b' LC_ALL=C.UTF-8
as_windows() { echo "Z:${1//\//\\}"; }
home=$(as_windows "$PWD/python")
export WINEPATH="$home;$home\\Library\\bin;$home\\Scripts"
packages=python/Lib/site-packages
host_python=$repository/.venv/bin/python

# Wine's console programs need their streams to be pipes.
console() { wine "$@" </dev/null 2>&1 | cat; }

install() {
  "$host_python" -m pip install --quiet --no-compile --no-deps --target "$packages" \
    --platform win_amd64 --python-version 3.11.9 --only-binary=:all: "$@"
}

if [ ! -f installed ]; then
  # Python 3.12 aborts under Wine 8.
  micromamba create -q -y -p ./python --platform win-64 --override-channels -c conda-forge python=3.11 pip
  mkdir -p "$packages"
  mv python/lib/python3.11/site-packages/* "$packages"
  rm -r python/lib python/bin
  "$host_python" "$repository/scripts/pins.py" wine > requirements.txt
  install -r requirements.txt
  wineboot -i
  wine winecfg -v win10
  # Libraries written in Rust get their random numbers from a DLL that Wine 8 lacks. This one forwards to an older call.
  printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' > random.def
  x86_64-w64-mingw32-ld --shared --entry 0 random.def -o prefix/drive_c/windows/system32/bcryptprimitives.dll
  console python/python.exe -m venv --system-site-packages --without-pip 'C:\oob'
  touch installed
fi

windows_python() { console 'C:\oob\Scripts\python.exe' "$@"; }
rm -f oobtools-*.whl
(cd "$repository" && "$host_python" -m hatchling build --target wheel --directory "$OLDPWD" >/dev/null)
windows_python -m pip install --quiet --no-index --no-deps --force-reinstall "$(echo oobtools-*.whl)"
windows_python -u "$(as_windows "$repository/scripts/windows_term.py")"
