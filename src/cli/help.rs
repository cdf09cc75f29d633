//! What `--help` says after each command's options.

pub const EUSIM: &str = "\
Examples:
  eusim examples saxpy
  eusim run saxpy/tgl.zebin
  eusim run saxpy/saxpy.toml
  eusim exec -- ./program

Exit status: 0 fine, 1 a finding or a failed expectation, 2 bad or unsupported input.";

pub const RUN: &str = "\
Examples, after `eusim examples saxpy`:
  eusim run saxpy/tgl.zebin --set work.global=4096 --write-scenario mine.toml
  eusim run saxpy/saxpy.toml --platform dg2 --report saxpy.html
  eusim run saxpy/saxpy.toml --set work.local=64 --save buffers
  eusim run saxpy/saxpy.toml --dump 3/1";

pub const CHECK: &str = "\
Examples, after `eusim examples saxpy`:
  eusim check saxpy/saxpy.toml
  eusim check saxpy/saxpy.toml --set state.cross_thread_read_length=1
  eusim check saxpy/saxpy.toml --set arguments.a=3 --against saxpy/saxpy.toml";

#[cfg(target_os = "linux")]
pub const EXEC: &str = "\
Examples:
  eusim exec --platform dg2 -- ./program
  eusim exec --capture run.eusim -- ./program
  eusim exec --check --set state.cross_thread_read_length=1 -- ./program";

pub const EXTRACT: &str = "\
Example, after `eusim exec --capture run.eusim -- ./program`:
  eusim extract run.eusim --dispatch 1 -o bug.eusim";

pub const SWEEP: &str = "\
Examples, after `eusim examples saxpy`:
  eusim sweep saxpy/saxpy.toml --axis platform=tgl,dg2 -o before.json
  eusim sweep saxpy/saxpy.toml --axis work.local=32..256x2 --report sweep.html";

pub const TUNE: &str = "\
Examples, after `eusim examples sphere`:
  eusim tune sphere/sphere.toml --platform lnl --report tune.html
  eusim tune sphere/sphere.toml --set shader.simd=16 --points 4 --time 30s

A key that --set gives is fixed, and is not searched.";

pub const DIFF: &str = "\
Example, after `eusim examples saxpy`:
  eusim run saxpy/saxpy.toml --json > before.json
  eusim run saxpy/saxpy.toml --json --set machine.subslices=2 > after.json
  eusim diff before.json after.json";

#[cfg(target_os = "linux")]
pub const CALIBRATE: &str = "\
Examples, on a machine with an Intel GPU and Mesa:
  eusim calibrate -o mine.toml
  eusim calibrate --platform a770 -o mine.toml";

pub const LAYOUT: &str = "\
Examples:
  eusim layout --platform lnl --stage fs --simd 32
  eusim layout --platform tgl --stage fs --simd 16 --with persp-pixel,push-constants=2
  eusim layout --platform tgl --stage fs --simd 16 --with persp-pixel --toml > mine.toml
  eusim layout --platform tgl --stage fs --simd 16 --with attributes=2 --proposal packed-planes";

pub const DISASM: &str = "\
Examples, after `eusim examples saxpy` and `eusim examples sphere`:
  eusim disasm saxpy/tgl.zebin --offsets
  eusim disasm sphere/lnl.log --platform lnl --stage fs --simd 16";

pub const INSPECT: &str = "\
Examples, after `eusim examples saxpy` and `eusim examples sphere`:
  eusim inspect saxpy/dg2.zebin
  eusim inspect sphere/tgl.log --platform tgl --stage fs";

pub const EXAMPLES: &str = "\
Examples:
  eusim examples
  eusim examples sphere my-shader";

pub const COMPLETIONS: &str = "\
Examples:
  source <(eusim completions bash)
  eusim completions fish | source";
