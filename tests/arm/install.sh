#!/usr/bin/env bash
# Puts Debian's Python for 64-bit Arm, with our pinned libraries, into the folder $1.
# $1/python then runs it in QEMU. Nothing is installed on the machine.
set -euo pipefail
mkdir -p "$1"/{lists,cache/archives}/partial
folder=$(realpath "$1")

apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State::Lists="$folder/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$folder/cache")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends python3 libstdc++6
for package in "$folder"/cache/archives/*.deb; do dpkg --extract "$package" "$folder/root"; done

# Only what making samples needs. Some of the other libraries have no wheel for Arm.
needed='numpy|scipy|av|soxr|soundfile|cffi|pycparser|pyarrow|pandas|python-dateutil|numba|llvmlite'
needed+='|pydantic.*|annotated-types|typing.*|PyYAML|pywebrtc-audio'
python=$(readlink "$folder/root/usr/bin/python3")
grep -E "^($needed)==" requirements.txt >"$folder/requirements.txt"
pip install --quiet --upgrade --no-deps --only-binary :all: --python-version "${python#python}" \
    --platform=manylinux{2014,_2_{26,27,28}}_aarch64 \
    --target "$folder/site" --requirement "$folder/requirements.txt"

cat >"$folder/python" <<END
#!/bin/sh
export PYTHONHOME="$folder/root/usr" PYTHONPATH="$folder/site:$PWD/pipeline"
exec qemu-aarch64 -L "$folder/root" -cpu neoverse-n1 "$folder/root/usr/bin/$python" "\$@"
END
chmod +x "$folder/python"
