/*!
# v1/squares.eusim is `eusim exec --platform tgl --capture` of piglit's cl-program-tester on this file.
# squares-*.aub.zst are the runtime's AUB files of the same, written as docs/exec.md says.
[config]
dimensions: 1

[test]
kernel_name: squares
global_size: 8 0 0
local_size: 2 0 0
arg_in: 0 buffer int[8] 1 2 3 4 5 6 7 8
arg_out: 0 buffer int[8] 1 4 9 16 25 36 49 64

[test]
kernel_name: doubles
global_size: 4 0 0
arg_in: 0 buffer int[4] 100 200 300 400
arg_out: 0 buffer int[4] 200 400 600 800
!*/

kernel void squares(global int *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }

kernel void doubles(global int *x) { x[get_global_id(0)] *= 2; }
