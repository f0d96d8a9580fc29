#!/bin/bash
# On x86-64, linking us keeps a program's mark for IBT and shadow stacks, and the mark is true.
# shellcheck source=capi/tests/lib/common.sh
. capi/tests/lib/common.sh

if [[ $("${cc[@]}" -dumpmachine) != x86_64-* ]]; then
    echo "not tested: only x86-64 has this mark"
    exit
fi

is_marked() {
    same "the mark of $1" "IBT, SHSTK" "$(readelf -n "$1" | sed -n 's/.*x86 feature: //p')"
}

# refused PLACE ASSEMBLY: check-ibt.sh objects to that place, and to no other.
refused() {
    "${cc[@]}" -c -o planted.o -x assembler - <<<".globl f; .type f, @function; $2"
    if "$root/capi/check-ibt.sh" planted.o >log; then fail "check-ibt.sh passed: $2"; fi
    [[ $(<log) =~ ^"no endbr64 at "$1$ ]] || fail "expected $1, but got: $(<log)"
}

cd "$scratch"
is_marked "$build/libpglzx.so"
# Without the C library's start files, which lack the mark on some systems, such as Debian 12.
"${cc[@]}" -fcf-protection -nostartfiles -Wl,-e,main -o program "$root/capi/tests/link/caller.c" \
    -Wl,--whole-archive "$build/libpglzx_compat.a" -Wl,--no-whole-archive
is_marked program

for object in "$build"/pglzx*.o "$build/compat.o"; do
    "$root/capi/check-ibt.sh" "$object" || fail "$object is not safe under IBT"
done

other='.section .text.g, "ax"; g: ret'
refused f 'f: ret'
refused '\.text\.g-0x0*4' "f: endbr64; lea g(%rip), %rax; jmp *%rax; $other"
refused '\.text\.g' "f: endbr64; ret; $other; .data; .quad g"
refused '\.text\+0x0*6' 'f: endbr64; jmp *%rax; 1: ret; .section .rodata; table: .long 1b - table'
