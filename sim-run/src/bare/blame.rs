//! Keeps a check from blaming code for what may come from made-up sizes and formats.

use eusim_core::finding::Finding;

use super::Assumed;
use crate::record::Record;

/// Whether the argument that a finding names has a buffer whose size is made up.
fn has_made_up_buffer(finding: &Finding, assumed: &Assumed) -> bool {
    let name = finding.message.split('`').nth(1);
    let buffer = name.and_then(|name| assumed.values.get(&format!("buffers.{name}")));
    buffer.is_some_and(|own| own.get("count").is_some())
}

/// Whether something is made up that may decide how far the code reaches into SLM.
fn has_made_up_reach(assumed: &Assumed) -> bool {
    assumed
        .values
        .iter()
        .any(|(key, value)| match key.as_str() {
            "work.local" | "state.slm" | "push.cross_thread" => true,
            _ => key.starts_with("arguments.") && !value.is_float(),
        })
}

/// Whether a write to a made-up render target sends a register that nothing has written.
fn is_unset_channel(finding: &Finding, assumed: &Assumed) -> bool {
    let is_write = (finding.instruction.as_ref()).is_some_and(|own| own.contains("RT write"));
    let is_direct = finding.path.is_empty() && finding.field.is_none();
    is_write && is_direct && assumed.values.contains_key("program.targets")
}

/// Makes advice of the findings that other values might not give.
pub(super) fn excuse(record: &mut Record, assumed: &Assumed) {
    let leaves_output_unset = record.remarks.iter().any(|own| own.code == "unset-value");
    let is_scenario = record.is_scenario;
    let excuse = |finding: &Finding| match finding.code {
        "buffer-overrun" if has_made_up_buffer(finding, assumed) => Some(
            "the buffer's size is made up; to check this, set its `count` and the arguments that index it",
        ),
        "slm-overrun" if is_scenario && has_made_up_reach(assumed) => Some(
            "the group's size or the arguments are made up; to check this, set them as the program does",
        ),
        "width-disagreement" if leaves_output_unset => {
            Some("the made-up target has four channels, and the shader leaves an output unset")
        }
        "undelivered-read" if is_unset_channel(finding, assumed) => {
            Some("the made-up target has four channels, and the shader leaves one unset")
        }
        _ => None,
    };
    for mut finding in std::mem::take(&mut record.findings) {
        match excuse(&finding) {
            Some(help) => {
                finding.help = help.to_owned();
                record.remarks.push(finding);
            }
            None => record.findings.push(finding),
        }
    }
}
