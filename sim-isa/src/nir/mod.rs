//! Mesa's final NIR, in the syntax that Mesa 25.0 to 26.2 print. It says what the back end
//! was asked to compile, so it is a witness of the payload that shares no source with the code.

mod surfaces;
mod uses;
mod variables;

use std::collections::HashMap;

pub use surfaces::{SurfaceName, surface_names};
pub use uses::Components;

/// A shader's header and the instructions of its one function, in program order.
pub struct Nir<'a> {
    header: &'a str,
    pub instructions: Vec<Instruction<'a>>,
    /// The place among `instructions` at which each SSA value is defined.
    definitions: HashMap<u32, usize>,
}

/// An ALU operation, an intrinsic, a texture operation, a constant, or the head of an `if`.
pub struct Instruction<'a> {
    /// The operation's name, without the `@` that marks an intrinsic.
    pub name: &'a str,
    pub is_intrinsic: bool,
    pub result: Option<Value>,
    pub sources: Vec<Source<'a>>,
    /// All that follows the name, up to any comment.
    operands: &'a str,
}

/// The SSA value that an instruction defines.
#[derive(Clone, Copy)]
pub struct Value {
    number: u32,
    pub bit_size: u32,
    pub components: u32,
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    number: u32,
    /// A letter for each component that is taken. Empty if all are taken in order.
    swizzle: &'a str,
}

/// Whether a line only shows the structure of blocks, jumps between them, or declares a variable.
fn is_structure(line: &str) -> bool {
    const WORDS: [&str; 8] = [
        "}", "decl_var", "block", "loop", "break", "continue", "halt", "return",
    ];
    let mut words = line.split_whitespace();
    let first = words.find(|word| !["con", "div"].contains(word));
    first.is_none_or(|word| WORDS.contains(&word))
}

impl<'a> Nir<'a> {
    /// Reads a dump. Gives `None` for an older syntax, for several functions, and for text that has
    /// lost lines, or gained any that are not its own.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (header, function) = text.split_once("\nimpl ")?;
        let (mut lines, mut instructions, mut depth) = (function.lines().skip(1), Vec::new(), 1);
        while depth > 0 {
            // An `if` may have a comment before its brace.
            let line = lines.next()?.trim();
            depth += i32::from(line.ends_with('{')) - i32::from(line.starts_with('}'));
            let line = line.split("//").next()?.trim_end();
            match Instruction::parse(line) {
                Some(instruction) => instructions.push(instruction),
                None if is_structure(line) => {}
                None => return None,
            }
        }
        let results = (instructions.iter().enumerate())
            .filter_map(|(place, instruction)| Some((instruction.result?.number, place)));
        let (count, definitions) = (results.clone().count(), HashMap::from_iter(results));
        let mut sources = instructions.iter().flat_map(|own| &own.sources);
        let is_whole = count > 0
            && definitions.len() == count
            && sources.all(|source| definitions.contains_key(&source.number))
            && !lines.any(|line| line.starts_with("impl "));
        is_whole.then_some(Self {
            header,
            instructions,
            definitions,
        })
    }

    /// The value of `key` in the header. NIR leaves out a key whose value is zero or false.
    pub fn fact(&self, key: &str) -> Option<&'a str> {
        let value = |line: &'a str| line.trim().strip_prefix(key)?.strip_prefix(": ");
        self.header.lines().find_map(value)
    }

    /// The locations in a set of the header, which is written as in `inputs_read: 0,32-35`.
    pub fn locations(&self, key: &str) -> Vec<u32> {
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.parse::<u8>().ok()?..=last.parse().ok()?)
        };
        let ranges = self.fact(key).into_iter().flat_map(|set| set.split(','));
        ranges.filter_map(range).flatten().map(u32::from).collect()
    }

    pub fn definition(&self, source: Source) -> &Instruction<'a> {
        &self.instructions[self.definitions[&source.number]]
    }

    /// The value of an instruction's source, if that is a scalar constant.
    pub fn constant(&self, instruction: &Instruction, source: usize) -> Option<u32> {
        let definition = self.definition(*instruction.sources.get(source)?);
        let is_scalar = definition.name == "load_const" && definition.result?.components == 1;
        let digits = (definition.operands.strip_prefix("(0x")).filter(|_| is_scalar)?;
        u32::from_str_radix(digits.split([' ', ')']).next()?, 16).ok()
    }
}

impl<'a> Instruction<'a> {
    /// Reads a line such as `div 32x4 %7 = @load_input (%0 (0x0)) (base=1, component=0)`. Gives
    /// `None` for any other line.
    fn parse(line: &'a str) -> Option<Self> {
        let (result, operation) = match line.split_once(" = ") {
            Some((head, tail)) if !head.contains('(') => (Some(Value::parse(head)?), tail.trim()),
            _ if line.starts_with('@') || line.starts_with("if ") => (None, line),
            _ => return None,
        };
        let (name, operands) = operation.split_once(' ').unwrap_or((operation, ""));
        Some(Self {
            name: name.trim_start_matches('@'),
            is_intrinsic: name.starts_with('@'),
            result,
            sources: (operands.split('%').skip(1).filter_map(Source::parse)).collect(),
            operands: operands.trim_start(),
        })
    }

    /// The text of one of an intrinsic's constant indices, as in `interp_mode=INTERP_MODE_SMOOTH`.
    pub fn index(&self, key: &str) -> Option<&'a str> {
        let value = |word: &'a str| word.strip_prefix(key)?.strip_prefix('=');
        self.operands.split([' ', ',', '(', ')']).find_map(value)
    }

    pub fn number(&self, key: &str) -> Option<u32> {
        self.index(key)?.parse().ok()
    }
}

impl Value {
    /// Reads the head of a definition, as in `div 32x4 %7`.
    fn parse(head: &str) -> Option<Self> {
        let mut words = head.split_whitespace().rev();
        let number = words.next()?.strip_prefix('%')?.parse().ok()?;
        let size = words.next()?;
        let (bit_size, components) = size.split_once('x').unwrap_or((size, "1"));
        Some(Self {
            number,
            bit_size: bit_size.parse().ok().filter(|&bits| bits <= 64)?,
            components: (components.parse().ok()).filter(|count| (1..=16).contains(count))?,
        })
    }
}

impl<'a> Source<'a> {
    /// Reads what follows a `%`, as in `27.xy, `.
    fn parse(text: &'a str) -> Option<Self> {
        let word = text.split([' ', ',', ')', ']']).next()?;
        let (number, swizzle) = word.split_once('.').unwrap_or((word, ""));
        let number = number.parse().ok()?;
        Some(Self { number, swizzle })
    }
}
