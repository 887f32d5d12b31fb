#!/usr/bin/env bash
# Records what a real driver does, for tests/cli/machines/test_recordings.py to replay.
# It needs nvcc 11.4 or later and a driver. Usage: record.sh tests/hardware/recordings/NAME
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
mkdir -p "${1:?name a folder for the recording}"/{views,code}
cd "$1"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_{FORCE,DISABLE}_{PTX_,}JIT
export CUDA_CACHE_DISABLE=1

nvcc -cudart none -o "$work/observe" "$here/observe.c" -lcuda
nvcc --version >nvcc.txt
nvidia-smi --query-gpu=index,pci.bus_id,uuid,name,driver_version --format=csv,noheader >gpus.csv
nvidia-smi -L >list.txt

# A view is what CUDA lists under some settings, which are its first line.
views=0
record_view() {
    { (IFS=$'\t' && echo "$*") && env "$@" "$work/observe"; } >"views/$((views++)).tsv"
}

mapfile -t uuids < <(grep -oE '(GPU|MIG)-[0-9a-f-]{36}' list.txt)
first=${uuids[0]} last=${uuids[-1]}
record_view
for order in FASTEST_FIRST PCI_BUS_ID; do
    record_view CUDA_DEVICE_ORDER=$order
    for value in '' 0 1 1,0 0,0 0,-1,1 0,,1 ' 0, 1' 0gpu -1 99 all NoDevFiles GPU- "${first:0:12}" \
        "$last" "$last,$first" "$first,$first" "0,$last" "$last,0"; do
        record_view CUDA_DEVICE_ORDER=$order "CUDA_VISIBLE_DEVICES=$value"
    done
done

# The rest is about CUDA device 0. Each entry of a fatbin leaves its position as a mark.
own=$(awk -F'\t' 'NR == 3 { print $4 $5 }' views/0.tsv)
: "${own:?CUDA lists no device}"
mapfile -t archs < <(nvcc --list-gpu-arch | sed 's/compute_//' | sort -n)
oldest=${archs[0]}
echo 'extern "C" __global__ void leave_mark(int *place) { *place = MARK; }' >"$work/mark.cu"

# Each entry is sm_ARCH, compute_ARCH, or future_ARCH for PTX that is too new for any driver.
build_fatbin() {
    local path=$1 entry file images=()
    shift
    for entry; do
        local arch=${entry#*_} form=ptx kind=ptx
        [[ $entry != sm_* ]] || { form=cubin && kind=elf; }
        file=$work/$entry-${#images[@]}.$form
        [[ -e $file ]] || nvcc "-$form" "-arch=sm_$arch" "-DMARK=$((${#images[@]} + 1))" \
            -o "$file" "$work/mark.cu" 2>/dev/null || return
        [[ $entry != future_* ]] || sed -i 's/^\.version .*/.version 99.0/' "$file"
        images+=("--image3=kind=$kind,sm=$arch,file=$file")
    done
    fatbinary -64 "--create=$path" "${images[@]}"
}

# A row: the file, a setting, the error, and the mark of the entry that ran.
record_fatbin() {
    local path setting
    path=code/$(IFS=+ && echo "$*").fatbin
    build_fatbin "$path" "$@" || return 0 # this nvcc lacks the target
    for setting in "${settings[@]}"; do
        # shellcheck disable=SC2086
        printf '%s\t%s\t%s\n' "$path" "$setting" "$(env ${setting#-} "$work/observe" "$path")"
    done >>loads.tsv
}

: >loads.tsv
settings=(CUDA_{FORCE,DISABLE}_JIT=1 CUDA_FORCE_PTX_JIT={2,true}
    'CUDA_FORCE_JIT=1 CUDA_FORCE_PTX_JIT=0' 'CUDA_DISABLE_JIT=1 CUDA_DISABLE_PTX_JIT=0')
record_fatbin "sm_$own"
record_fatbin "compute_$own"

settings=(- CUDA_{FORCE,DISABLE}_PTX_JIT=1 'CUDA_FORCE_PTX_JIT=1 CUDA_DISABLE_PTX_JIT=1')
for arch in "${archs[@]}"; do
    record_fatbin "sm_$arch"
    record_fatbin "compute_$arch"
    if ((arch / 10 == own / 10)); then
        for entry in {sm,compute}_"$arch"{a,f}; do record_fatbin "$entry"; done
    fi
done
for pair in "compute_$own sm_$own" "compute_$oldest compute_$own" "sm_$((own / 10))0 compute_$own" \
    "sm_$own sm_${own}a" "sm_${own}a sm_$own" "sm_${own}f sm_${own}a" "sm_${own}a sm_${own}f" \
    "future_$own" "future_$own compute_$oldest" "future_$own sm_$own"; do
    read -ra entries <<<"$pair"
    record_fatbin "${entries[@]}"
done

# Can the driver link relocatable code again from its PTX, for a later GPU?
cat >"$work/caller.cu" <<'END'
#include <cstdio>
__device__ int callee();
__global__ void caller(int *place) { *place = callee(); }
int main() {
    int *place = nullptr, mark = 0;
    cudaMalloc(&place, sizeof mark);
    caller<<<1, 1>>>(place);
    cudaError_t error = cudaGetLastError();
    if (!error) error = cudaMemcpy(&mark, place, sizeof mark, cudaMemcpyDeviceToHost);
    printf("%d\t%d\n", error, mark);
}
END
echo '__device__ int callee() { return 1; }' >"$work/callee.cu"
nvcc -rdc=true "-arch=sm_$oldest" -cudart shared -Xlinker -s -o code/relinked "$work"/calle[re].cu
printf 'code/relinked\t-\t%s\n' "$(code/relinked)" >>loads.tsv
echo "Recorded $views views and $(wc -l <loads.tsv) loads in $PWD"
