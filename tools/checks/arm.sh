#!/usr/bin/env bash
# Runs teachbox on aarch64 wheels under QEMU, as a Zero 2 W and as a Pi 5 would: the demo, the
# kernel tests, NEON in the kernels, and the labels from a store that was taught on this machine.
#
# Usage: sudo PATH="$PATH" tools/checks/arm.sh FOLDER [CPU...]
# Needs debootstrap, qemu-user-static, uv, and a `python` that has teachbox.
# FOLDER keeps the system and the wheels for the next run.
set -euo pipefail

folder=$(realpath -m "${1:?Usage: tools/checks/arm.sh FOLDER [cortex-a53] [cortex-a76]}")
shift
(($#)) || set -- cortex-a53 cortex-a76
cd "$(dirname "$0")/../.."
root=$folder/root

# Debian's Python is only unpacked, so the host needs no binfmt handler.
if [[ ! -d $root ]]; then
    mkdir -p "$folder"
    debootstrap --foreign --arch=arm64 --variant=minbase --include=python3,libstdc++6 \
        bookworm "$root.new"
    if [[ -L $root.new/proc ]]; then rm "$root.new/proc"; fi # in a container, it links to the host's
    for package in "$root.new"/var/cache/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -C "$root.new" --keep-directory-symlink -xf -
    done
    mv "$root.new" "$root"
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/source"
cp -r pyproject.toml README.md LICENSE device models tests tools "$scratch/source"
cd "$scratch/source"
python -m tools.checks.arm_probe teach "$scratch"

for cpu; do
    case $cpu in
    cortex-a53) numpy=1.24.2 part=0xd03 features='' ;; # with Bookworm's numpy
    cortex-a76) numpy=2.2.4 part=0xd0b features='atomics fphp asimdhp asimdrdm asimddp' ;; # Trixie's
    *) echo "There is no check for $cpu." >&2 && exit 1 ;;
    esac
    printf '\n#### %s\n' "$cpu"
    uv pip install --quiet --target "$folder/$cpu" --reinstall-package teachbox --compile-bytecode \
        --python-version 3.11 --python-platform aarch64-manylinux_2_36 --only-binary :all: \
        --no-binary teachbox . "numpy==$numpy" pytest pytest-timeout hypothesis

    # LLVM and XNNPACK choose their code by this file, and QEMU would show them the host's.
    for core in $(seq 0 $(($(nproc --all) - 1))); do
        printf '%s\t: %s\n' processor "$core" Features "fp asimd evtstrm crc32 cpuid $features" \
            'CPU implementer' 0x41 'CPU architecture' 8 'CPU variant' 0x0 'CPU part' "$part" \
            'CPU revision' 1
        echo
    done >"$root/proc/cpuinfo"
    arm=(env PYTHONPATH="$folder/$cpu" NUMBA_CACHE_DIR="$scratch/numba-$cpu"
        qemu-aarch64-static -L "$root" -cpu "$cpu" "$root/usr/bin/python3")

    "${arm[@]}" -m tools.checks.arm_probe compare "$scratch"
    "${arm[@]}" -m teachbox demo
    "${arm[@]}" -m pytest -q -p no:cacheprovider --timeout 0 tests/index/test_kernel.py \
        tests/index/test_patch_kernel.py tests/index/test_shortlist.py \
        tests/media/test_images.py -k 'kernel or shortlist or test_resizing'
done
printf '\n#### All passed. The times above are those of an emulator, and say nothing of a Pi.\n'
