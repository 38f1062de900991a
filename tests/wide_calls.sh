#!/usr/bin/env bash
# usage: wide_calls.sh LIBRARY...
# Fails if code for wide registers calls a function of packs that is compiled for narrow ones. See runtime/widest.hpp.
set -euo pipefail

objdump --disassemble --reloc --no-show-raw-insn "$@" | awk '
  /^[0-9a-f]+ <.*>:$/ { wide = /WithAvx/; found += wide; next }
  wide && /call|jmp|PLT32/ && /Dv[48]_/ && !/WithAvx/ { print; bad = 1 }
  END { exit bad || !found }'
