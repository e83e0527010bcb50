#!/usr/bin/env bash
# Installs the committed tree outside the checkout, from a wheel and from a git URL, and runs the
# demos from each. Arguments go to pip, such as a pin: tools/checks/install.sh numpy==1.24.2
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python$(cat "$checkout/.python-version")}" -m venv venv
git clone -q "$checkout" clone
venv/bin/pip wheel -q --no-deps ./clone
rm -rf clone

for source in ./teachbox-*.whl "git+file://$checkout"; do
    echo "Installing $source"
    venv/bin/pip install -q "$source" "$@"
    venv/bin/teachbox demo
    venv/bin/teachbox demo --sound
    venv/bin/pip uninstall -q -y teachbox
done
