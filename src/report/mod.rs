//! What the commands say. Each report is a value that prints as text and serializes as JSON.

mod assumed;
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
mod points;
mod rebound;
mod run;
mod shader;
mod stalls;
mod table;
mod text;
mod trace;
mod widths;

pub use folder::{FolderReport, Outcome};
pub use inspect::InspectReport;
pub use layout::LayoutReport;
pub use listing::{Listing, Title};
pub use page::{Heading, Measure, run_page, sweep_page, sweep_plot};
pub use points::PointsReport;
pub use run::RunReport;
pub use stalls::write_stalls;
pub use table::write_table;
pub use text::Columns;
pub use trace::{MOST_TRACED_THREADS, write_trace};
