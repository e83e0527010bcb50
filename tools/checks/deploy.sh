#!/usr/bin/env bash
# Boots a clean Debian under systemd-nspawn, and there really runs deploy.sh: an install, an upgrade
# over SSH, two upgrades that fail, a hang, and an uninstall.
#
# Usage: sudo tools/checks/deploy.sh FOLDER [SUITE]
# Needs debootstrap and systemd-container. FOLDER keeps the clean root for the next run.
set -euo pipefail

step() { printf '\n#### %s\n' "$*"; }

must() {
    "$@" || { echo "FAILED: $*" >&2 && exit 1; }
}

fails() { ! "$@"; }

eventually() {
    for _ in $(seq 180); do
        if "$@" 2>/dev/null; then return; fi
        sleep 1
    done
    return 1
}

# Inside the machine

as_pi() { runuser --login pi --command "$*"; }
service() { systemctl show --value -p "$1" teachbox; }
restarted_since() { [[ $(service MainPID) != "$1" ]] && systemctl --quiet is-active teachbox; }

page() {
    local path=$1
    shift
    nsenter --net --target "$(service MainPID)" curl --silent --show-error --fail --insecure \
        --header "Authorization: Bearer $(as_pi teachbox link --token)" "$@" \
        "https://127.0.0.1:8750/api/watchers/default/$path"
}

all_is_kept() {
    must test "$(as_pi teachbox classes --json)" = "$classes"
    must grep -q '# mine' /etc/teachbox/config.toml
    must systemctl --quiet is-active teachbox
    must test "$(find /opt/teachbox/releases -mindepth 1 -maxdepth 1)" = \
        "$(readlink /opt/teachbox/current)"
}

prepare_machine() {
    useradd --create-home --shell /bin/bash pi
    chmod 700 /home/pi
    echo 'pi ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/pi
    as_pi cp -r /checkout teachbox

    # The network is the host's, so nothing may listen on it: sshd is reached through a pipe, and
    # the service has a network of its own.
    systemctl --quiet mask ssh.service ssh.socket 2>/dev/null
    apt-get -qq update
    apt-get -qq install --no-install-recommends curl procps openssh-client openssh-server >/dev/null 2>&1
    mkdir -p /run/sshd /etc/systemd/system/teachbox.service.d
    as_pi mkdir .ssh
    as_pi 'ssh-keygen -q -t ed25519 -N "" -f .ssh/id_ed25519 && cp .ssh/*.pub .ssh/authorized_keys'
    printf '%s\n' 'ProxyCommand sudo /usr/sbin/sshd -i' 'StrictHostKeyChecking accept-new' |
        as_pi 'cat >.ssh/config'
    printf '%s\n' '[Service]' PrivateNetwork=yes >/etc/systemd/system/teachbox.service.d/check.conf
}

check_machine() {
    prepare_machine

    step "Install"
    as_pi teachbox/deploy.sh
    must systemd-analyze verify /etc/systemd/system/teachbox.service
    systemd-analyze security --no-pager teachbox | tail -n 1
    must test "$(ps -o user= -p "$(service MainPID)")" = teachbox
    must /opt/teachbox/current/bin/python -c \
        'import numpy; print("numpy", numpy.__version__); assert numpy.__file__.startswith("/usr/")'
    touch /deployed

    step "The service, the admin and root share one store"
    as_pi /opt/teachbox/current/bin/python <<'PYTHON'
from PIL import Image

for colour in "red", "blue", "green":
    Image.new("RGB", (64, 48), colour).save(f"{colour}.png")
PYTHON
    systemctl stop teachbox
    as_pi 'umask 077 && teachbox teach red red.png'
    (umask 077 && teachbox teach blue /home/pi/blue.png)
    systemctl start teachbox
    as_pi teachbox teach green green.png
    must test -z "$(runuser -u teachbox -- find /var/lib/teachbox ! -writable)"
    must test -z "$(as_pi find /var/lib/teachbox ! -writable)"
    must fails runuser -u nobody -- teachbox classes
    must grep -q '"best": *"green"' <<<"$(page classify --data-binary @/home/pi/green.png)"
    must test -n "$(find /var/cache/teachbox -name '*scan*.nbc')"
    must test -z "$(find /var/cache/teachbox -type f -newer /deployed)" # nothing was left to compile
    classes=$(as_pi teachbox classes --json)
    must grep -q 'blue.*green\|green.*blue' <<<"$classes"
    echo '# mine' >>/etc/teachbox/config.toml
    as_pi teachbox doctor || true # it is right to miss the camera and the pins

    step "A zip, a pushed picture and history, in the hardened service"
    as_pi 'mkdir -p set/red set/blue && cp red.png set/red && cp blue.png set/blue'
    as_pi python3 -m zipfile -c set.zip set
    must grep -q '"known": *2' <<<"$(page archive --data-binary @/home/pi/set.zip)"
    printf '%s\n' 'source = "push"' '[history]' >>/etc/teachbox/config.toml
    systemctl restart teachbox
    must grep -q '"best": *"blue"' <<<"$(page frame --data-binary @/home/pi/blue.png)"
    must eventually as_pi 'teachbox history --json | grep -q blue'

    step "Upgrade over SSH"
    local release pid
    release=$(readlink /opt/teachbox/current)
    as_pi teachbox/deploy.sh pi@raspberrypi
    must test "$(readlink /opt/teachbox/current)" != "$release"
    all_is_kept

    step "An upgrade that can't be built never touches the service"
    release=$(readlink /opt/teachbox/current)
    pid=$(service MainPID)
    as_pi 'cp -r teachbox broken && echo nonsense >>broken/pyproject.toml'
    must fails as_pi 'set -o pipefail; broken/deploy.sh 2>&1 | tail -n 1'
    must test "$(service MainPID)" = "$pid"
    all_is_kept

    step "An upgrade that does not start is rolled back"
    as_pi 'cp teachbox/pyproject.toml broken && echo 1/0 >>broken/device/teachbox/cli/run.py'
    must fails as_pi broken/deploy.sh
    must test "$(readlink /opt/teachbox/current)" = "$release"
    all_is_kept

    step "The watchdog restarts a frozen service"
    pid=$(service MainPID)
    kill -STOP "$pid"
    must eventually restarted_since "$pid"
    must grep -q 'Watchdog timeout' <<<"$(journalctl --unit teachbox)"

    step "Uninstall"
    as_pi teachbox/deploy.sh --uninstall
    must fails systemctl --quiet is-active teachbox
    must test ! -e /opt/teachbox -a ! -L /usr/local/bin/teachbox
    must test -s /var/lib/teachbox/stores/default/catalogue.sqlite
    must grep -q '# mine' /etc/teachbox/config.toml

    step "All passed"
}

# Outside it

boot_and_check() {
    local folder suite=${2:-bookworm} checkout
    folder=$(realpath -m "${1:?Usage: sudo tools/checks/deploy.sh FOLDER [SUITE]}")
    checkout=$(realpath "$(dirname "$0")/../..")
    local clean=$folder/$suite root=$folder/machine
    if [[ ! -d $clean ]]; then
        mkdir -p "$folder"
        debootstrap --variant=minbase --include=systemd,ca-certificates,sudo "$suite" "$clean.new"
        mv "$clean.new" "$clean"
    fi
    rm -rf --one-file-system "$root"
    cp -a "$clean" "$root"
    mkdir "$root/checkout"
    git -C "$checkout" ls-files -z --cached --others --exclude-standard |
        tar -C "$checkout" --null --files-from - --ignore-failed-read -cf - |
        tar -C "$root/checkout" -xf -
    # Trust what the host trusts, in case it reaches package servers through a proxy.
    cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host-certificates.crt"
    printf '%s\n' '[global]' 'cert = /etc/host-certificates.crt' >"$root/etc/pip.conf"

    cat >"$root/etc/systemd/system/check.service" <<'UNIT'
[Unit]
Requires=multi-user.target
After=multi-user.target
SuccessAction=exit
FailureAction=exit

[Service]
Type=oneshot
ExecStart=/checkout/tools/checks/deploy.sh --inside
StandardOutput=append:/check.log
UNIT
    touch "$root/check.log"
    # The capability is for bringing up loopback in the service's own network.
    systemd-nspawn --capability=CAP_NET_ADMIN --quiet --directory "$root" --register=no --keep-unit \
        --console=passive --link-journal=no --boot systemd.unit=check.service \
        >"$folder/console.log" 2>&1 &
    tail --lines +1 --follow --pid $! "$root/check.log"
    grep -q 'All passed' "$root/check.log"
}

if [[ ${1:-} == --inside ]]; then check_machine; else boot_and_check "$@"; fi
