//! The state of blending and of the alpha test.

use eusim_core::draw::{
    AlphaTest, Blend, BlendFunction, Comparison, Equation, Factor, TargetBlend, Term,
};

use super::reader::Reader;
use crate::CommandError;
use crate::commands::{
    Field, Packet, blend_state, blend_state_entry, blend_state_pointers, cc_state_pointers,
    color_calc_state, ps_extra,
};

/// The Color Clamp Range that is the render target's own.
const RANGE_OF_FORMAT: u32 = 2;

fn factor(entry: Packet, field: Field) -> Result<Factor, CommandError> {
    use Term::*;
    const FROM_ONE: [Term; 10] = [
        One,
        SourceColour,
        SourceAlpha,
        DestinationAlpha,
        DestinationColour,
        SourceAlphaSaturate,
        ConstantColour,
        ConstantAlpha,
        SecondColour,
        SecondAlpha,
    ];
    let code = entry.get(field);
    let term = FROM_ONE.get((code as usize & 15).wrapping_sub(1));
    Ok(Factor {
        term: *term.ok_or_else(|| entry.reserved(field))?,
        inverted: code > 15,
    })
}

fn equation(
    entry: Packet,
    [function, source, destination]: [Field; 3],
) -> Result<Equation, CommandError> {
    use BlendFunction::*;
    Ok(Equation {
        function: entry.pick(function, &[Add, Subtract, ReverseSubtract, Min, Max])?,
        destination: factor(entry, destination)?,
        source: factor(entry, source)?,
    })
}

fn target_blend(entry: Packet, has_own_alpha: bool) -> Result<TargetBlend, CommandError> {
    use blend_state_entry::*;
    let colour = [
        COLOR_BLEND_FUNCTION,
        SOURCE_BLEND_FACTOR,
        DESTINATION_BLEND_FACTOR,
    ];
    let alpha = [
        ALPHA_BLEND_FUNCTION,
        SOURCE_ALPHA_BLEND_FACTOR,
        DESTINATION_ALPHA_BLEND_FACTOR,
    ];
    let mut equations = None;
    if entry.flag(COLOR_BUFFER_BLEND_ENABLE) {
        entry.require(PRE_BLEND_COLOR_CLAMP_ENABLE, |on| on == 1)?;
        entry.require(POST_BLEND_COLOR_CLAMP_ENABLE, |on| on == 1)?;
        entry.require(COLOR_CLAMP_RANGE, |range| range == RANGE_OF_FORMAT)?;
        equations = Some([
            equation(entry, colour)?,
            equation(entry, if has_own_alpha { alpha } else { colour })?,
        ]);
    }
    let disables = [
        WRITE_DISABLE_RED,
        WRITE_DISABLE_GREEN,
        WRITE_DISABLE_BLUE,
        WRITE_DISABLE_ALPHA,
    ];
    Ok(TargetBlend {
        write_disabled: disables.map(|disable| entry.flag(disable)),
        equations,
        logic_op: (entry.flag(LOGIC_OP_ENABLE)).then(|| entry.get(LOGIC_OP_FUNCTION) as u8),
    })
}

impl Reader<'_> {
    pub(super) fn blend(&self) -> Result<Blend, CommandError> {
        use blend_state::*;
        let offset = self
            .get(&blend_state_pointers::LAYOUT)
            .offset(blend_state_pointers::POINTER);
        let header = self.dynamic_state::<1>(offset)?;
        let header = self.structure(&LAYOUT, &header)?;
        let keeps_coverage = self
            .get(&ps_extra::LAYOUT)
            .flag(ps_extra::DISABLES_ALPHA_TO_COVERAGE);
        let mut blend = Blend {
            alpha_to_coverage: header.flag(ALPHA_TO_COVERAGE_ENABLE) && !keeps_coverage,
            alpha_to_one: header.flag(ALPHA_TO_ONE_ENABLE),
            ..Blend::default()
        };
        // Nothing says how many entries there are. Errors after the first are ignored, since the
        // memory that follows the last entry is never used.
        for (number, target) in (0..).zip(&mut blend.targets) {
            let entry =
                (self.dynamic_state::<2>(offset.wrapping_add(4 + 8 * number))).and_then(|dwords| {
                    let entry = self.structure(&blend_state_entry::LAYOUT, &dwords)?;
                    target_blend(entry, header.flag(INDEPENDENT_ALPHA_BLEND_ENABLE))
                });
            match entry {
                Ok(entry) => *target = entry,
                Err(error) if number == 0 => return Err(error),
                Err(_) => {}
            }
        }
        let pointers = self.get(&cc_state_pointers::LAYOUT);
        if header.flag(ALPHA_TEST_ENABLE)
            || blend.targets[0].equations.is_some()
            || pointers.flag(cc_state_pointers::POINTER_VALID)
        {
            use color_calc_state::*;
            let dwords = self.dynamic_state::<6>(pointers.offset(cc_state_pointers::POINTER))?;
            let state = self.structure(&LAYOUT, &dwords)?;
            let unorm8 = !state.flag(ALPHA_TEST_FORMAT);
            let channels = [CONSTANT_RED, CONSTANT_GREEN, CONSTANT_BLUE, CONSTANT_ALPHA];
            blend.constant = channels.map(|channel| state.float(channel));
            let test = header.pick(ALPHA_TEST_FUNCTION, &Comparison::ALL)?;
            blend.alpha_test = header.flag(ALPHA_TEST_ENABLE).then(|| AlphaTest {
                test,
                reference: match unorm8 {
                    true => f32::from(state.get(ALPHA_REFERENCE_VALUE_AS_UNORM8) as u8) / 255.0,
                    false => state.float(ALPHA_REFERENCE_VALUE_AS_FLOAT32),
                },
                unorm8,
            });
        }
        Ok(blend)
    }
}
