//! What the commands say. Each report is a value that prints as text and serializes as JSON.
//!
//! The objects within the JSON have these keys:
//!
//! | Object | Keys |
//! |---|---|
//! | A layout's field | `name`, `register`, `offset` within it, `size`, `registers` touched, `half`, `polygon`, `parts`; `form` if a proposal changes that |
//! | A row of `payload` | `name`, `register`, `offset`, `size`, `registers`, `loaded`, `bytes_read`, `last_use`, `parts` |
//! | A dispatch | `name`, `stage`, `simd`, `grfs`, `grf_start`, `first_free`, `payload`, `payload_bytes`, `pressure`, `usage`, `loops`, `threads`, `invocations`, `instructions`, `memory`, `timing`, `limiter`; for compute, `groups`, `occupancy`; for graphics, `lanes`, `targets` |
//! | A dispatch as a row | `number`, `name`, `stage`, `simd`, `polygons`, `payload_bytes`, `peak_registers`, `threads`, `lanes`, `instructions`, `cycles`, `limiter`, `warm`, `own_cycles`, other names |
//! | `lanes` | `useful`, `helper`, `empty`, `payload_bytes_per_invocation`, `threads_by_polygons` |
//! | A target | `index`, `size`, `checksum` |
//! | `timing` | `cycles`, `own_cycles`, `seconds`, `eu_active`, `eu_stalled`, `eu_idle`, `thread_cycles`, `payload_cycles`, `warm`, `stalls`, `worst_stall` |
//! | `fastest` | The fastest width's `dispatch`, `simd`, `cycles` |
//! | `shader_statistics` | For each width that a driver compiled, even if unused: `name`, `label`, `stage`, `simd`, `polygons`, first `dispatch`, static figures |
//! | `replay` | `batches`, and counts of pages: `written`, `different` from the live run, `missing` from the capture, `unverified` |
//! | A finding | `code`, `message`, `offset`, `instruction`, `field`, `thread`, `path`, `help`, `count`, `kernel`; at times `payload` |
//! | A finding's `payload` | `stage`, `simd`, and the bytes `read` and `meant`: each null, or a `start` and an `end` in the register file |
//!
//! | Command | Top-level keys |
//! |---|---|
//! | `layout` | `platform`, `generation`, `stage`, `simd`, `grf_size`, `grf_start`, `first_free`, `pulled_attributes`, `fields`; `hypothetical` under a proposal |
//! | `run`, `check`, `exec` | `platform`, `eus`, `clock_mhz`, `cycles`, `instructions`, `limiter`, `checked`, `findings`, `advice`, `dispatches`; on request, `traces`, `pixel`, `against`; after a comparison, `ranges` |
//! | A scenario adds | `expectations`; at times `fastest`, `printed`, `assertion_failed` |
//! | `exec`, a capture or an AUB file adds | `rebindings`, `replay`, `stopped`, `details` (the chosen dispatch's kernels); for `exec`, `exit`. Its `dispatches` are rows. |
//! | A bare shader adds | `assumed`, `cautions` |
//! | `extract` | `capture`, `bytes`, `kernels`, `stopped` |
//! | `disasm` | `shaders`, each with `name`, `stage`, `simd`, `instructions` |
//! | `inspect` | `shaders`, each with `name`, `stage`, `simd`, `payload`, `pressure`, `usage`, `loops`, `declared`; `payload_bytes` if the state is known |
//! | `examples` | `examples`, each with `name`, `platforms`, `description`; or the copied `scenario` |

mod as_compiled;
mod assumed;
mod causes;
mod comparison;
mod dispatch;
mod dispatches;
mod finding;
mod folder;
mod inspect;
mod lanes;
mod layout;
mod limiter;
mod listing;
mod naming;
mod page;
mod payload;
mod picture;
mod pixel;
mod points;
mod ranges;
mod rebound;
mod results;
mod run;
mod shader;
mod stalls;
mod statistics;
mod table;
mod text;
mod trace;
mod tune;
mod waves;
mod widths;

pub use folder::{FolderReport, Outcome};
pub use inspect::InspectReport;
pub use layout::LayoutReport;
pub use listing::{Listing, Title};
pub use page::{Heading, Measure, run_page, sweep_page, sweep_plot, tune_page, wave_page};
pub use points::PointsReport;
pub use run::RunReport;
pub use stalls::write_stalls;
pub use table::write_table;
pub use text::Columns;
pub use trace::{MOST_TRACED_THREADS, write_trace};
pub use tune::TuneReport;
pub use waves::{WaveInspection, WaveKernel, WaveLayout, WaveListing, WaveRun};
