#!/bin/sh
# Fails if a kernel object has a function that the linker could pick for another instruction set.
set -eu
symbols=$(nm --demangle --defined-only "$@")
echo "$symbols" | grep -q kBaselineKernels
! echo "$symbols" | grep ' [TW] '
