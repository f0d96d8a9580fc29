#!/bin/sh
# usage: check-ibt.sh OBJECT
#
# Succeeds if an x86-64 object is safe under indirect branch tracking (IBT), where the CPU faults
# unless each indirect jump or call lands on `endbr64`. Otherwise it prints the places that are not.
# One can land on an export, or on code whose address a relocation takes, as in a jump table.
set -eu
export LC_ALL=C

code=$("${OBJDUMP:-objdump}" --disassemble --no-show-raw-insn "$1")
uses=$("${OBJDUMP:-objdump}" --syms --reloc "$1")

printf '%s\n' "$code" "$uses" | awk '
    function require(place, safe) {
        if (!safe && !told[place]++) print "no endbr64 at " place
        failed = failed || !safe
    }

    # Whether each section of code, and each function, starts with the instruction.
    /^Disassembly of section / { section = substr($4, 1, length($4) - 1) }
    /^[0-9a-f]+ <.*>:$/ {
        name = substr($2, 2, length($2) - 3)
        getline
        marked[name] = $2 == "endbr64"
        if (!(section in marked)) marked[section] = marked[name]
    }

    $2 ~ /^[gw]$/ && $3 == "F" { require($NF, marked[$NF]) }

    # Unwinding and debugging tables name code too, but nothing jumps through them.
    /^RELOCATION RECORDS / { tables = $4 ~ /^\[\.(eh_frame|debug)/ }
    # PLT32 is a direct jump or call. An instruction names an address as 4 less than it is.
    $2 ~ /^R_/ && $2 != "R_X86_64_PLT32" && !tables {
        name = $3
        sub(/[-+]0x[0-9a-f]+$/, "", name)
        if (name in marked) require($3, marked[name] && $3 !~ /\+0x[0-9a-f]+$/)
    }

    END { exit failed }'
