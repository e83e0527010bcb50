#!/usr/bin/env bash
# Installs or upgrades teachbox as a service. See docs/raspberry-pi.md.
set -euo pipefail

readonly USAGE="Usage: ./deploy.sh [--uninstall] [USER@HOST]
Installs or upgrades teachbox on a Raspberry Pi: on this one, or on another over SSH.
Stores and the config are always kept."

readonly PROGRAM=/opt/teachbox # releases/, and a link to the current one
readonly CURRENT=$PROGRAM/current
readonly COMMAND=/usr/local/bin/teachbox
readonly UNIT=/etc/systemd/system/teachbox.service
readonly CONFIG=/etc/teachbox/config.toml
readonly DATA=/var/lib/teachbox
readonly CACHE=/var/cache/teachbox
readonly PAYLOAD=(deploy.sh pyproject.toml README.md LICENSE device models firmware_config)
readonly TRIAL_SECONDS=10 # for which a new version must stay up

SOURCE=$(dirname "$(realpath "$0")")
readonly SOURCE

say() { printf '\n== %s\n' "$*"; }

fail() {
    echo "$*" >&2
    exit 1
}

pack() {
    # COPYFILE_DISABLE keeps macOS from adding ._ files.
    COPYFILE_DISABLE=1 tar -C "$SOURCE" --exclude __pycache__ --exclude '*.egg-info' \
        -czf - "${PAYLOAD[@]}"
}

over_ssh() {
    local target=$1 option=$2 there
    # One connection serves both calls, so that a password is asked for once.
    local ssh=(ssh -o ControlMaster=auto -o ControlPath=~/.ssh/teachbox-%C -o ControlPersist=10)
    mkdir -p ~/.ssh
    # shellcheck disable=SC2016 # it is the Pi's shell that expands these
    there=$(pack | "${ssh[@]}" "$target" \
        'd=$(mktemp -d /var/tmp/teachbox.XXXXXX) && tar -C "$d" -xzf - && echo "$d"' | tail -n 1)
    [[ $there == /var/tmp/teachbox.?????? ]] || fail "Copying teachbox to $target failed."
    "${ssh[@]}" -t "$target" "trap 'rm -rf $there' EXIT; bash $there/deploy.sh $option"
}

check_system() {
    command -v dpkg >/dev/null ||
        fail "This is not Raspberry Pi OS. To deploy to a Pi, name it: ./deploy.sh pi@raspberrypi.local"
    # Not uname: the 32-bit system runs a 64-bit kernel on a Pi 4 or 5.
    case $(dpkg --print-architecture) in
    arm64 | amd64) ;;
    *) fail "This system is 32-bit, and teachbox needs a 64-bit one: write Raspberry Pi OS (64-bit) to the card with Raspberry Pi Imager." ;;
    esac
    dpkg --compare-versions "$(dpkg-query -W -f '${Version}' libc6)" ge 2.36 ||
        fail "This system is too old: teachbox needs Raspberry Pi OS Bookworm or later."
    [[ -d /run/systemd/system ]] || fail "systemd is not running here, and the service needs it."
}

install_packages() {
    say "Installing system packages"
    local package packages=(acl ca-certificates libportaudio2 python3-numpy python3-venv)
    apt-get -qq update
    for package in python3-picamera2 python3-lgpio; do # plain Debian has neither
        if [[ -n $(apt-cache madison "$package") ]]; then packages+=("$package"); fi
    done
    DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
        --no-install-recommends "${packages[@]}" >/dev/null
}

set_up_user_and_folders() {
    getent passwd teachbox >/dev/null ||
        useradd --system --user-group --home-dir "$DATA" --shell /usr/sbin/nologin teachbox
    local group
    for group in video render audio gpio; do
        if getent group "$group" >/dev/null; then usermod -aG "$group" teachbox; fi
    done
    install -d -o teachbox -g teachbox -m 2770 "$DATA"
    install -d -o teachbox -g teachbox -m 700 "$CACHE"
    install -d -g teachbox -m 2750 "${CONFIG%/*}"
    if [[ ! -e $CONFIG ]]; then
        install -g teachbox -m 640 "$SOURCE/firmware_config/config.toml" "$CONFIG"
        compgen -G '/dev/gpiochip*' >/dev/null || sed -i 's/^controls/# &/' "$CONFIG"
    fi

    # Default ACLs keep each new file usable by the service, whoever makes it and with any umask.
    # Whoever deploys is named in them, since joining a group would take a new login.
    local admin=${SUDO_USER:-root}
    setfacl -RP -m "g:teachbox:rwX,u:$admin:rwX,d:g:teachbox:rwX,d:u:$admin:rwX" "$DATA"
    setfacl -RP -m "g:teachbox:rX,u:$admin:rX,d:g:teachbox:rX,d:u:$admin:rX" "${CONFIG%/*}"
}

as_service() {
    (cd "$CACHE" && setpriv --reuid teachbox --regid teachbox --init-groups --reset-env \
        env XDG_CACHE_HOME="$CACHE" "$@")
}

build_release() {
    say "Installing teachbox beside what is running"
    mkdir "$release/build"
    pack | tar -C "$release/build" --no-same-owner -xzf -
    # apt's picamera2 has compiled parts that break under any numpy but apt's.
    /usr/bin/python3 -m venv --system-site-packages "$release"
    local numpy
    numpy=$(/usr/bin/python3 -I -c 'import numpy; print(numpy.__version__)')
    # /tmp may be in memory, of which a Zero 2 W has little.
    TMPDIR=/var/tmp "$release/bin/pip" install --quiet --no-cache-dir --only-binary :all: \
        "$release/build" "numpy==$numpy"
    mv "$release/build/firmware_config" "$release"
    rm -rf "$release/build"
    if as_service /usr/bin/python3 -c 'import picamera2' 2>/dev/null; then
        as_service "$release/bin/python" -c 'import picamera2'
    fi

    say "Fetching the config's models"
    as_service "$release/bin/python" - "$CONFIG" <<'PYTHON'
import sys
from pathlib import Path

from teachbox import extractors
from teachbox.config import load_config
from teachbox.errors import TeachboxError

try:
    for watcher in load_config(Path(sys.argv[1])).watchers:
        if watcher.model:
            print(extractors.load(watcher.model).identity)
except TeachboxError as error:
    sys.exit(str(error))
PYTHON

    say "Compiling the kernels, and trying them"
    rm -rf "$CACHE/teachbox/kernels" "$CACHE/numba" # those of earlier releases
    as_service "$release/bin/teachbox" demo --config /dev/null
}

start_release() {
    sync # so that no power cut leaves the link pointing at half a release
    ln -sfn "$1" "$CURRENT.new"
    mv -T "$CURRENT.new" "$CURRENT"
    ln -sfn "$CURRENT/bin/teachbox" "$COMMAND"
    install -m 644 "$1/firmware_config/teachbox.service" "$UNIT"
    systemctl daemon-reload
    systemctl --quiet enable teachbox
    systemctl restart teachbox # returns once the service has said that it is ready
}

stays_up() {
    local first
    first=$(systemctl show --value -p InvocationID teachbox)
    sleep "$TRIAL_SECONDS"
    systemctl --quiet is-active teachbox &&
        [[ $(systemctl show --value -p InvocationID teachbox) == "$first" ]]
}

remove_service() {
    if [[ -e $UNIT ]]; then systemctl --quiet disable --now teachbox; fi
    rm -rf "$UNIT" "$COMMAND" "$PROGRAM" "$CACHE"
    systemctl daemon-reload
}

roll_back() {
    # Even if the terminal is gone, or Ctrl-C is pressed again.
    set +e
    trap '' HUP INT PIPE TERM
    if [[ $(readlink "$CURRENT") == "$release" ]]; then
        journalctl --no-pager --output cat --lines 15 --unit teachbox >&2
        if [[ $previous ]]; then start_release "$previous" >/dev/null 2>&1; else remove_service; fi
    fi
    rm -rf "$release"
    fail "Deploying failed, for the reason above.${previous:+ The version from before is still in place.}"
}

deploy() {
    install_packages
    set_up_user_and_folders
    mkdir -p "$PROGRAM/releases"
    previous=$(readlink "$CURRENT" || true)
    release=$(mktemp -d "$PROGRAM/releases/$(date +%F)-XXXX")
    chmod 755 "$release"

    trap roll_back EXIT
    build_release
    say "Starting the service"
    start_release "$release"
    stays_up
    trap - EXIT

    find "$PROGRAM/releases" -mindepth 1 -maxdepth 1 ! -path "$release" -exec rm -rf {} +
    say "teachbox is running. Its config is $CONFIG; if anything is amiss, run: teachbox doctor"
    as_service "$COMMAND" link --config "$CONFIG" || true # the page may be turned off
}

main() {
    local argument option='' target=''
    for argument; do
        case $argument in
        --uninstall) option=$argument ;;
        -h | --help) echo "$USAGE" && return ;;
        -* | '') fail "$USAGE" ;;
        *) if [[ $target ]]; then fail "$USAGE"; else target=$argument; fi ;;
        esac
    done
    if [[ $target ]]; then
        over_ssh "$target" "$option"
        return
    fi

    check_system
    ((EUID == 0)) || exec sudo bash "$SOURCE/deploy.sh" "$@"
    umask 022
    exec 9>/run/teachbox-deploy.lock
    flock --nonblock 9 || fail "Another deploy.sh is running here."
    if [[ $option ]]; then
        remove_service
        echo "teachbox is removed. What it was taught is still in $DATA, and its config in $CONFIG."
    else
        deploy
    fi
}

main "$@"
