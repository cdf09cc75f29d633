//! Follows what one of Mesa's threads prints, line by line, and tells a shader's dump from other
//! messages.
//!
//! For each shader, Mesa prints NIR in several forms, maps of its URB entries, and a listing for each
//! SIMD width. Nothing marks the end of a map or a listing, so their lines are known by their shapes.

/// What Mesa calls the stages that one flag of `INTEL_DEBUG` dumps.
struct Names {
    /// The flag's words.
    debug: &'static [&'static str],
    /// The stages' names in the headings of NIR. ANV 25.0 has the second form for its first dump.
    nir: &'static [&'static str],
    /// How the headings of the stages' maps start.
    maps: &'static [&'static str],
}

const STAGES: [Names; 9] = [
    Names {
        debug: &["vs"],
        nir: &["vertex", "VERTEX"],
        maps: &["VS Output"],
    },
    Names {
        debug: &["tcs", "hs"],
        nir: &["tessellation control", "TESS_CTRL"],
        maps: &["TCS Input", "TCS Output"],
    },
    Names {
        debug: &["tes", "ds"],
        nir: &["tessellation evaluation", "TESS_EVAL"],
        maps: &["TES Input", "TES Output"],
    },
    Names {
        debug: &["gs"],
        nir: &["geometry", "GEOMETRY"],
        maps: &["GS Input", "GS Output"],
    },
    Names {
        debug: &["fs", "wm"],
        nir: &["fragment", "FRAGMENT"],
        maps: &["FS URB ("],
    },
    Names {
        debug: &["cs"],
        nir: &["compute", "kernel", "COMPUTE", "KERNEL"],
        maps: &[],
    },
    Names {
        debug: &["task"],
        nir: &["task", "TASK"],
        maps: &["Task Output"],
    },
    Names {
        debug: &["mesh"],
        nir: &["mesh", "MESH"],
        maps: &["Mesh Input", "Mesh Output", "MESA_SHADER_MESH VUE", "MUE "],
    },
    Names {
        debug: &["rt"],
        nir: &[
            "raygen",
            "any hit",
            "closest hit",
            "miss",
            "intersection",
            "callable",
            "RAYGEN",
            "ANY_HIT",
            "CLOSEST_HIT",
            "MISS",
            "INTERSECTION",
            "CALLABLE",
        ],
        maps: &[],
    },
];

/// The words of `INTEL_DEBUG` that dump every stage, and iris's binding tables.
pub fn every_stage() -> String {
    STAGES.map(|names| names.debug[0]).join(",") + ",bt"
}

/// An index into [`STAGES`].
#[derive(Clone, Copy, Default, PartialEq)]
struct Stage(usize);

impl Stage {
    /// The stage of a heading such as `NIR (final form) for vertex shader:`.
    fn of_nir(line: &str) -> Option<Self> {
        let (_, rest) = line.strip_prefix("NIR (")?.split_once(") for ")?;
        let name = rest.strip_suffix(" shader:")?;
        let name = name.trim_start_matches("MESA_SHADER_");
        (STAGES.iter().position(|own| own.nir.contains(&name))).map(Self)
    }

    /// The stage of a heading such as `VS Output VUE map (4 slots, SSO)`.
    fn of_map(line: &str) -> Option<Self> {
        let line = if is_mue_slot(line) { "MUE " } else { line };
        let is_own = |own: &Names| own.maps.iter().any(|start| line.starts_with(start));
        STAGES.iter().position(is_own).map(Self)
    }
}

/// A set of stages, and whether binding tables are dumped too.
#[derive(Clone, Copy, Default)]
pub struct Stages([bool; STAGES.len()], bool);

impl Stages {
    /// The stages that a value of `INTEL_DEBUG` dumps.
    pub fn named_in(debug: &str) -> Self {
        let has = |wanted: &str| debug.split([',', ' ', '\n']).any(|word| word == wanted);
        let has_all = has("all") || has("shaders");
        let stages = STAGES.map(|names| has_all || names.debug.iter().any(|word| has(word)));
        Self(stages, has("all") || has("bt"))
    }
}

/// Machine code that a line announces, by the hash that names its file.
#[derive(Debug, PartialEq)]
pub enum Code {
    Compiled(String),
    /// The user's file takes the place of the code with this hash.
    Replaced(String),
}

pub struct Line {
    /// Whether Mesa would have printed the line without eusim.
    pub is_shown: bool,
    /// Code that came of [`Reader::final_forms`].
    pub code: Option<Code>,
}

#[derive(Clone, Default, PartialEq)]
enum Part {
    #[default]
    Outside,
    /// `is_complete` holds after the end of a function, where only another function may follow.
    Nir {
        is_final: bool,
        is_complete: bool,
    },
    /// A map, or a remark such as that a width has failed. Only its first line is not indented.
    Paragraph,
    /// iris's binding table, which comes before the shader's NIR and ends with an empty line.
    Table,
    /// The lines of statistics with which a listing starts.
    Statistics,
    Listing,
    /// Mesa 26.2 has said that it replaced the code with this hash. It says so of any shader, and
    /// only the next line tells whether this one's NIR was printed.
    Replacing(String),
}

#[derive(Default)]
pub struct Reader {
    part: Part,
    stage: Stage,
    is_stage_shown: bool,
    /// The final NIR of the shader that is being compiled. A compute shader has one for each width
    /// that is tried, and a bindless one for each part that resumes after a call.
    final_forms: Vec<String>,
    /// The binding table of the shader that is being compiled.
    table: String,
    /// Whether code has come since the last NIR, so that more NIR is another shader's.
    has_code: bool,
}

impl Reader {
    pub fn final_forms(&self) -> impl Iterator<Item = &str> {
        self.final_forms.iter().map(|text| text.trim_end())
    }

    /// iris's binding table for [`Self::final_forms`] after an empty line, or else nothing.
    pub fn table(&self) -> &str {
        self.table.trim_end()
    }

    pub fn starts_hidden_listing(&self) -> bool {
        self.part == Part::Statistics && !self.is_stage_shown
    }

    /// Takes a line with its line feed. `shown` has the stages that the user has asked for.
    pub fn read(&mut self, whole: &str, shown: Stages) -> Line {
        let line = whole.trim_end_matches('\n');
        if self.read_table(line) {
            return Line {
                is_shown: shown.1,
                code: None,
            };
        }
        let (mut code, mut is_always_shown) = (None, false);
        self.part = match std::mem::take(&mut self.part) {
            Part::Nir {
                is_final,
                is_complete,
            } if !is_complete || line.is_empty() || is_function(line) => {
                if let Some(text) = self.final_forms.last_mut().filter(|_| is_final) {
                    text.push_str(whole);
                }
                Part::Nir {
                    is_final,
                    is_complete: line == "}" || is_complete && line.is_empty(),
                }
            }
            Part::Statistics if line.starts_with("SIMD") => Part::Statistics,
            Part::Replacing(hash) if line.starts_with("Skipping disassembly") => {
                code = Some(Code::Replaced(hash));
                Part::Paragraph
            }
            part => {
                if let Some(stage) = Stage::of_nir(line) {
                    self.start_nir(stage, line.starts_with("NIR (final form)"))
                } else if let Some(stage) = Stage::of_map(line) {
                    self.enter(stage);
                    Part::Paragraph
                } else if line.starts_with("SIMD") && line.contains(" compile failed: ") {
                    Part::Paragraph
                } else if line.starts_with("Native code for ") {
                    code = Some(Code::Compiled(last_word(line)));
                    Part::Statistics
                } else if line.starts_with("Successfully overrode shader") {
                    is_always_shown = true;
                    if part == Part::Statistics {
                        code = Some(Code::Replaced(last_word(line)));
                        Part::Paragraph
                    } else {
                        Part::Replacing(last_word(line))
                    }
                } else {
                    match part {
                        Part::Paragraph if is_indented(line) => Part::Paragraph,
                        Part::Statistics | Part::Listing if is_listed(line) => Part::Listing,
                        _ => Part::Outside,
                    }
                }
            }
        };
        self.has_code |= code.is_some();
        self.is_stage_shown = shown.0[self.stage.0];
        Line {
            is_shown: is_always_shown || self.is_stage_shown || self.part == Part::Outside,
            code,
        }
    }

    /// Takes the line if it is part of a binding table.
    fn read_table(&mut self, line: &str) -> bool {
        if line.starts_with("Binding table for ") {
            self.final_forms.clear();
            (self.table, self.has_code, self.part) = (format!("\n\n{line}"), false, Part::Table);
        } else if self.part == Part::Table && line.is_empty() {
            self.part = Part::Outside;
        } else if self.part == Part::Table && line.starts_with("  [") {
            self.table.extend(["\n", line]);
        } else {
            return false;
        }
        true
    }

    fn enter(&mut self, stage: Stage) {
        if self.has_code {
            self.table.clear();
        }
        if std::mem::take(&mut self.has_code) || stage != self.stage {
            self.final_forms.clear();
        }
        self.stage = stage;
    }

    fn start_nir(&mut self, stage: Stage, is_final: bool) -> Part {
        self.enter(stage);
        self.final_forms.extend(is_final.then(String::new));
        Part::Nir {
            is_final,
            is_complete: false,
        }
    }
}

fn last_word(line: &str) -> String {
    let word = line.trim_end_matches(')').rsplit(' ').next();
    word.unwrap_or_default().to_owned()
}

/// Whether a line is like `1: 33(1) -1(3)`, in which Mesa 25.0 lists a slot of a mesh's attributes
/// under no heading.
fn is_mue_slot(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(slot, attributes)| {
        let is_part = |symbol: char| symbol.is_ascii_digit() || "-() ".contains(symbol);
        slot.parse::<u8>().is_ok() && attributes.contains('(') && attributes.chars().all(is_part)
    })
}

fn is_function(line: &str) -> bool {
    line.starts_with("impl ") || line.starts_with("decl_function ")
}

fn is_indented(line: &str) -> bool {
    line.is_empty() || line.starts_with([' ', '\t'])
}

/// Whether a line has the shape of one in a listing, in the syntax of Mesa 25.0 or of 26.2.
fn is_listed(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    let is_byte = first.len() == 2 && u8::from_str_radix(first, 16).is_ok();
    let is_label = line.starts_with('L') && first == line && line.ends_with(':');
    let is_send = first.starts_with("send") && first.ends_with(')');
    is_indented(line)
        || line.starts_with('(')
        || line.ends_with(';')
        || is_byte
        || is_label
        || is_send
}
