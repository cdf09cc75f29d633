//! Reads what stands in braces after an instruction's operands.

use super::cursor::Read;
use super::names;
use super::read_instruction::Reader;
use crate::{Distance, DistancePipe, Token};

impl Reader<'_> {
    pub fn options(&mut self) -> Read<()> {
        let mut ahead = self.cursor;
        if !ahead.skip_lines().eat("{") {
            return Ok(());
        }
        self.cursor = ahead;
        while !self.cursor.skip_spaces().eat("}") {
            if !self.cursor.eat(",") {
                self.option()?;
            }
        }
        if self.printed_by_mesa
            && self.unnamed_pipe
            && names::misprints_scalar_pipe(&self.instruction, self.generation)
            && let Some(distance) = &mut self.instruction.swsb.distance
        {
            distance.pipe = DistancePipe::Scalar;
        }
        Ok(())
    }

    fn option(&mut self) -> Read<()> {
        let start = self.cursor;
        if self.cursor.at_digit() {
            return self.channel_group();
        }
        if self.scoreboard()? {
            return Ok(());
        }
        let word = self.cursor.word();
        self.printed_by_mesa |= word == "align1";
        match (word, &mut self.instruction.send) {
            ("align1", _) => {}
            ("WE_all" | "NoMask" | "nomask", _) => self.instruction.no_mask = true,
            ("EOT", Some(send)) => send.end_of_thread = true,
            // The option changes nothing: eusim's fused EUs each send on their own.
            ("FusionCtrl", Some(_)) => {}
            ("EOT", None) => return Err(start.error("only a send ends a thread", "remove EOT")),
            _ => {
                let mend = "write options as in { align1 WE_all 1Q F@1 $2.dst compacted EOT }";
                let option = names::option(&mut self.instruction.options, word);
                *option.ok_or_else(|| start.expected("an option or `}`", mend))? = true;
            }
        }
        Ok(())
    }

    /// Reads `3N`, `2Q` or `1H`: which group of 4, 8 or 16 channels the instruction starts at.
    fn channel_group(&mut self) -> Read<()> {
        let start = self.cursor;
        let mend = "use 1N to 8N, 1Q to 4Q, 1H or 2H";
        let group: u8 = self
            .cursor
            .number("a channel group", |n| (1..=8).contains(&n), mend)?;
        let channels = match self.cursor.word() {
            "N" => 4,
            "Q" => 8,
            "H" => 16,
            _ => return Err(start.expected("a channel group", mend)),
        };
        self.instruction.channel_offset = (group - 1) * channels;
        if self.instruction.channel_offset + self.instruction.exec_size > 32 {
            return Err(start.error(
                "the instruction runs past channel 31",
                "use an earlier group",
            ));
        }
        Ok(())
    }

    /// Reads a distance or a token, and says whether there is one.
    pub fn scoreboard(&mut self) -> Read<bool> {
        let (start, mut ahead) = (self.cursor, self.cursor);
        ahead.word();
        if !ahead.rest().starts_with(['@', '$']) {
            return Ok(false);
        }
        // Mesa 26.2 prints some annotations on platforms that encode none.
        if !self.generation.caps().has_software_scoreboard && self.syntax != names::Syntax::Gen {
            let cause = format!("{:?} has no software scoreboard", self.generation);
            return Err(start.error(cause, "check the platform, or remove the annotation"));
        }
        let repeated = if self.cursor.eat("$") {
            let last = i64::from(self.generation.caps().scoreboard_tokens) - 1;
            let mend = format_args!("the tokens are $0 to ${last}");
            let sbid = self.cursor.number("a token", |n| n <= last, mend)?;
            let suffix = self.cursor;
            let mode = self
                .cursor
                .take_while(|c| c == '.' || c.is_ascii_alphabetic());
            let mode = names::TOKEN_MODES.value(mode);
            let mode = mode.ok_or_else(|| suffix.expected("a token's mode", "use .src or .dst"))?;
            self.instruction
                .swsb
                .token
                .replace(Token { sbid, mode })
                .is_some()
        } else {
            self.unnamed_pipe = self.cursor.rest().starts_with('@');
            let pipe = self.named("a pipe", &names::PIPES)?;
            self.cursor.expect("@", "write a distance as @1 or F@1")?;
            let count = self
                .cursor
                .number("a distance", |n| (1..=7).contains(&n), "use 1 to 7")?;
            self.instruction
                .swsb
                .distance
                .replace(Distance { pipe, count })
                .is_some()
        };
        if repeated {
            let cause = "an instruction has room for one distance and one token";
            return Err(start.error(cause, "put this one on a `sync nop` before it"));
        }
        Ok(true)
    }
}
