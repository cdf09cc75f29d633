//! What the hardware is told of a kernel, and the words that change it.

use eusim_core::bits::{bit, bits};
use eusim_core::layout::{Dimension, WaveField};
use itertools::Itertools;

use crate::layout::MOST_USER_SGPRS;
use crate::{Error, Target};

/// The user SGPRs that bits 0 to 6 of `kernel_code_properties` enable.
const PROPERTIES: [WaveField; 7] = [
    WaveField::PrivateSegmentBuffer,
    WaveField::DispatchPtr,
    WaveField::QueuePtr,
    WaveField::KernargSegmentPtr,
    WaveField::DispatchId,
    WaveField::FlatScratchInit,
    WaveField::PrivateSegmentSize,
];
/// The bit of `COMPUTE_PGM_RSRC2` for each of [`WaveField::SYSTEM`].
const SYSTEM_BITS: [u8; 5] = [7, 8, 9, 10, 0];
/// Each word that takes a number, with the largest.
const NUMBERS: [(&str, u32); 6] = [
    ("workitem-id", 2),
    ("user-data", 16),
    ("user-sgpr-count", 31),
    ("wavefront-size32", 1),
    ("private-segment-fixed-size", 1 << 17),
    ("group-segment-fixed-size", 1 << 16),
];
/// Rounding to nearest, with denormals kept.
const USUAL_MODE: u32 = 0xf0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// The scalar fields that are switched on.
    pub enabled: Vec<WaveField>,
    /// The dwords of [`WaveField::UserData`].
    pub user_data: u32,
    /// Where the system SGPRs start.
    pub user_sgpr_count: u32,
    /// The work-item IDs after X.
    pub workitem_id: u32,
    pub lanes: u32,
    /// Scratch space for each lane, and LDS for each workgroup, in bytes.
    pub private_segment_size: u32,
    pub group_segment_size: u32,
    pub kernarg_size: u32,
    pub uses_dynamic_stack: bool,
    /// `COMPUTE_PGM_RSRC1`, with the register counts and the modes.
    pub(crate) rsrc1: u32,
}

impl Descriptor {
    /// The descriptor that LLVM's assembler gives a kernel with no directives.
    pub fn usual(lanes: u32) -> Self {
        Self::of_registers(USUAL_MODE << 12, bit(SYSTEM_BITS[0]).place(1), lanes)
    }

    /// `COMPUTE_PGM_RSRC1` and `RSRC2` say how many user SGPRs there are, but not which.
    pub(crate) fn of_registers(rsrc1: u32, rsrc2: u32, lanes: u32) -> Self {
        let system = WaveField::SYSTEM.into_iter().zip(SYSTEM_BITS);
        Self {
            enabled: Vec::from_iter(
                system
                    .filter(|own| bit(own.1).is_set(rsrc2))
                    .map(|own| own.0),
            ),
            user_data: 0,
            user_sgpr_count: bits(5, 1).of(rsrc2),
            workitem_id: bits(12, 11).of(rsrc2).min(2),
            lanes,
            private_segment_size: 0,
            group_segment_size: 512 * bits(23, 15).of(rsrc2),
            kernarg_size: 0,
            uses_dynamic_stack: false,
            rsrc1,
        }
    }

    /// Dwords 12 to 14 are alike in a kernel descriptor and in the older `amd_kernel_code_t`.
    pub(crate) fn of_words(words: &[u32], is_kernel_code_t: bool) -> Self {
        let (properties, lanes) = (words[14], if bit(10).is_set(words[14]) { 32 } else { 64 });
        let [private, group, kernarg] = if is_kernel_code_t {
            [15, 16, 18]
        } else {
            [1, 0, 2]
        };
        let mut own = Self {
            private_segment_size: words[private],
            group_segment_size: words[group],
            kernarg_size: words[kernarg],
            uses_dynamic_stack: bit(if is_kernel_code_t { 20 } else { 11 }).is_set(properties),
            ..Self::of_registers(words[12], words[13], lanes)
        };
        let user = (0..)
            .zip(PROPERTIES)
            .filter(|own| bit(own.0).is_set(properties));
        own.enabled.extend(user.map(|own| own.1));
        own
    }

    pub fn has(&self, field: WaveField) -> bool {
        self.registers(field) > 0
    }

    /// The registers that a field gets.
    pub fn registers(&self, field: WaveField) -> u32 {
        match field {
            WaveField::UserData => self.user_data,
            WaveField::WorkitemId(axis) => (axis as u32 <= self.workitem_id).into(),
            _ if self.enabled.contains(&field) => field.registers(),
            _ => 0,
        }
    }

    /// The user SGPRs that the switches ask for.
    pub fn user_sgprs(&self) -> u32 {
        WaveField::USER
            .map(|field| self.registers(field))
            .iter()
            .sum()
    }

    /// Says why the user SGPRs that the switches ask for do not fit, if they do not.
    pub fn user_sgpr_overflow(&self) -> Option<String> {
        let (enabled, count) = (self.user_sgprs(), self.user_sgpr_count);
        (enabled > count.min(MOST_USER_SGPRS)).then(|| {
            format!(
                "the switches ask for {enabled} user SGPRs, the count is {count}, and the most is {MOST_USER_SGPRS}"
            )
        })
    }

    /// The VGPRs that a wave gets.
    pub fn vgprs(&self) -> u32 {
        (bits(5, 0).of(self.rsrc1) + 1) * 256 / self.lanes
    }

    /// The SGPRs that a wave gets, where they come from a pool.
    pub(crate) fn sgprs(&self) -> u32 {
        (8 * (bits(9, 6).of(self.rsrc1) + 1)).next_multiple_of(16)
    }

    /// The first value of MODE, which has the rounding and the denormals.
    pub(crate) fn mode(&self) -> u32 {
        bits(19, 12).of(self.rsrc1) | bit(21).of(self.rsrc1) << 8 | bit(23).of(self.rsrc1) << 9
    }

    /// LLVM sets `IEEE_MODE` for a kernel, and clears it for a shader.
    pub(crate) fn is_of_kernel(&self) -> bool {
        bit(23).is_set(self.rsrc1)
    }

    /// Whether a workgroup has a pair of RDNA's compute units to itself.
    pub(crate) fn is_in_wgp_mode(&self) -> bool {
        bit(29).is_set(self.rsrc1)
    }

    /// Makes a shader's arguments its user data.
    pub fn set_user_data(&mut self, dwords: u32) {
        self.user_data = dwords;
        self.user_sgpr_count = self.user_sgprs();
    }

    fn switches() -> impl Iterator<Item = WaveField> {
        let all = WaveField::USER.into_iter().chain(WaveField::SYSTEM);
        all.filter(|&own| own != WaveField::UserData)
    }

    /// The words of `--with`.
    pub fn words() -> Vec<String> {
        let numbers =
            NUMBERS.map(|(word, most)| format!("{word}{}", if most > 1 { "=N" } else { "" }));
        Self::switches()
            .map(|own| own.to_string())
            .chain(numbers)
            .collect()
    }

    /// Applies words such as `dispatch-ptr` and `workitem-id=2`, which may also be spelt as LLVM's
    /// directives are. The count of user SGPRs follows the switches, unless a word gives it.
    pub fn change(&mut self, target: Target, words: &str) -> Result<(), Error> {
        let (before, mut count) = (self.user_sgprs(), None);
        for word in words
            .split([',', ' ', '\n', '\t'])
            .filter(|own| !own.is_empty())
        {
            let bad = |cause: String| Error::Word(word.to_owned(), cause);
            let spelt = word.to_lowercase().replace('_', "-");
            let (name, value) = spelt.split_once('=').unwrap_or((&spelt, "1"));
            let mut name = name.trim_start_matches('.').trim_start_matches("amdhsa-");
            if name != "user-sgpr-count" {
                let prefixes = ["user-sgpr-", "system-sgpr-", "system-vgpr-"];
                name = prefixes
                    .iter()
                    .fold(name, |own, prefix| own.trim_start_matches(prefix));
            }
            let switch = Self::switches().find(|own| own.spec().name == name);
            let most = switch
                .map(|_| 1)
                .or(NUMBERS.iter().find(|own| own.0 == name).map(|own| own.1));
            let all = || Self::words().iter().join(", ");
            let most = most.ok_or_else(|| {
                bad(format!(
                    "a wave has no such switch; the words are {}",
                    all()
                ))
            })?;
            let value = value.parse().ok().filter(|&value: &u32| value <= most);
            let value = value.ok_or_else(|| bad(format!("it takes a number from 0 to {most}")))?;
            match name {
                "workitem-id" => self.workitem_id = value,
                "user-data" => self.user_data = value,
                "user-sgpr-count" => count = Some(value),
                "wavefront-size32" if value == 1 && !target.caps().has_wave32 => {
                    return Err(bad(format!("{target} has only waves of 64 lanes")));
                }
                "wavefront-size32" => self.lanes = 64 >> value,
                "private-segment-fixed-size" => self.private_segment_size = value,
                "group-segment-fixed-size" => self.group_segment_size = value,
                _ => {
                    self.enabled.retain(|&own| Some(own) != switch);
                    self.enabled.extend(switch.filter(|_| value == 1));
                }
            }
        }
        let followed = (self.user_sgpr_count + self.user_sgprs()).saturating_sub(before);
        self.user_sgpr_count = count.unwrap_or(followed);
        Ok(())
    }

    pub(crate) fn workitem_ids(&self) -> impl Iterator<Item = WaveField> {
        let all = Dimension::ALL.into_iter().map(WaveField::WorkitemId);
        all.filter(|&own| self.has(own))
    }
}
