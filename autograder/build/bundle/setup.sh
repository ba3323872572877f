#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. It installs the Python and the libraries
# that the solution was verified with into /autograder/runtime, which any user can read.
set -euo pipefail
umask 022

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
[ -d "$source_dir/runtime" ] || source_dir=/autograder/source
root=$(dirname "$source_dir")
runtime=$root/runtime
version=$(cat "$source_dir/runtime/python-version")
minor=${version%.*}

# Submissions run as `nobody`, so a Python in root's home will not do.
is_suitable() {
    "$1" -I - "$minor" 2>/dev/null <<'PYTHON'
import os, sys
if os.geteuid() == 0:
    os.setgroups([])
    os.setgid(65534)
    os.setuid(65534)
import ensurepip, venv
sys.exit("%d.%d" % sys.version_info[:2] != sys.argv[1])
PYTHON
}

find_python() {
    local candidate
    for candidate in "$runtime"/python/*/bin/python3 $(type -ap "python$minor" python3); do
        if is_suitable "$candidate"; then
            echo "$candidate"
            return
        fi
    done
    return 1
}

download_python() {
    if ! python3 -m pip --version >/dev/null 2>&1; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
    fi
    python3 -m pip install --no-cache-dir --target "$runtime/uv" "uv>=0.8"
    local install=("$runtime/uv/bin/uv" python install --no-cache --no-bin -i "$runtime/python")
    # Not every patch release has a ready-made build.
    "${install[@]}" "$version" || "${install[@]}" "$minor"
    rm -rf "$runtime/uv"
}

mkdir -p "$runtime"
chmod a+x "$root"
find_python >/dev/null || download_python
python=$(find_python) || {
    echo "No Python $minor can be run from here by the user nobody." >&2
    exit 1
}

"$python" -m venv --clear "$runtime/env"
python=$runtime/env/bin/python
"$python" -m pip install --no-cache-dir --disable-pip-version-check \
    -r "$source_dir/runtime/requirements.txt" -c "$source_dir/runtime/constraints.txt"

package=$runtime/env/lib/python$minor/site-packages/autograder
cp -R "$source_dir/runtime/autograder" "$package"
chmod -R a+rX "$package"
"$python" -m compileall -q "$package"

# Grade the solution, so that a missing library fails the build rather than every submission.
export XDG_CACHE_HOME=$runtime/cache
"$python" -m autograder.gradescope prepare "$root"
