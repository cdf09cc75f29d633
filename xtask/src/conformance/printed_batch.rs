//! The commands in what `INTEL_DEBUG=bat` prints, with Mesa's own reading of their fields.

/// More dwords than any command has.
const LONGEST: usize = 2048;

pub struct Printed<'a> {
    pub name: &'a str,
    address: u64,
    pub dwords: Vec<u32>,
    /// Each field's name, without an array's index, and its value. Nested structures are flattened.
    pub fields: Vec<(&'a str, &'a str)>,
}

/// Parses a line of the form `ADDRESS: DWORD: TEXT`.
fn located(line: &str) -> Option<(u64, u32, &str)> {
    let mut parts = line.splitn(3, ':').map(str::trim);
    let mut number = || u64::from_str_radix(parts.next()?.strip_prefix("0x")?, 16).ok();
    Some((number()?, number()? as u32, parts.next()?))
}

/// Strips an array's index. Mesa's `Name[3]` is an element of an array, but `Name [3]` is a name.
fn without_index(name: &str) -> &str {
    match name.rsplit_once('[') {
        Some((array, index)) if index.ends_with(']') && !array.ends_with(' ') => array.trim_end(),
        _ => name.trim_end(),
    }
}

/// Parses the commands in a log. A command's line has its name as the text, and each of its dwords
/// has a line with `Dword N`. Its fields are indented. The state that it points to follows, after a
/// title that is not indented.
pub fn commands(log: &str) -> Vec<Printed<'_>> {
    let (mut commands, mut is_open) = (Vec::<Printed>::new(), false);
    for line in log.lines() {
        match (located(line), commands.last_mut().filter(|_| is_open)) {
            (Some((address, header, text)), _) if !text.starts_with("Dword") => {
                commands.push(Printed {
                    name: text.split(' ').next().unwrap_or(text),
                    address,
                    dwords: vec![header],
                    fields: Vec::new(),
                });
                is_open = true;
            }
            (Some((address, dword, _)), Some(command)) => {
                let index = (address.wrapping_sub(command.address) / 4) as usize;
                is_open = index < LONGEST && !(index == 0 && command.dwords.len() > 1);
                if is_open {
                    command
                        .dwords
                        .resize(command.dwords.len().max(index + 1), 0);
                    command.dwords[index] = dword;
                }
            }
            // iris notes each flush with its place in the source, and pads that with spaces.
            (None, Some(command)) if line.starts_with("    ") && !line.contains(".c:") => {
                let field = line.trim().rsplit_once(": ");
                let field = field.filter(|(name, value)| {
                    !value.starts_with('<') && !name.ends_with("DWord Length")
                });
                (command.fields).extend(field.map(|(name, value)| (without_index(name), value)));
            }
            _ => is_open = false,
        }
    }
    commands
}
