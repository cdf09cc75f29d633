//! The work for each kernel of `kinds.cl`, and its result.

use eusim::{Dispatch, Mode, Outcome};

const DIGITS: [u32; 8] = [3, 1, 4, 1, 5, 9, 2, 6];

/// What a work-item knows.
struct Item {
    /// The work-item's element of the buffer, before the run.
    input: u32,
    /// The global size, without the offset.
    global: [u32; 3],
    local: [u32; 3],
}

struct Case {
    kernel: &'static str,
    global: [u32; 3],
    local: [u32; 3],
    settings: &'static [(&'static str, &'static str)],
    result: fn(Item) -> u32,
}

const fn case(kernel: &'static str, result: fn(Item) -> u32) -> Case {
    Case {
        kernel,
        global: [64, 1, 1],
        local: [32, 1, 1],
        settings: &[],
        result,
    }
}

impl Case {
    const fn shaped(self, global: [u32; 3], local: [u32; 3]) -> Self {
        Self {
            global,
            local,
            ..self
        }
    }

    const fn with(self, settings: &'static [(&'static str, &'static str)]) -> Self {
        Self { settings, ..self }
    }
}

fn input(index: u32) -> u32 {
    index * 37 + 11
}

fn fibonacci(n: u32, leaf: u32) -> u32 {
    if n < 2 {
        n + leaf
    } else {
        fibonacci(n - 1, leaf) + fibonacci(n - 2, leaf)
    }
}

const LOCAL_XY: fn(Item) -> u32 = |item| item.local[0] + 100 * item.local[1];
const SHAPE: fn(Item) -> u32 =
    |Item {
         global: [x, y, z], ..
     }| (x + 1) + 10 * (y + 2) + 100 * (z + 3) + 2000 + 30000;
const OFFSET: &[(&str, &str)] = &[("work.offset", "[1, 2, 3]")];

const CASES: &[Case] = &[
    case("only_x", |item| item.input + 5),
    case("only_x", |item| item.input + 5).shaped([120, 1, 1], [40, 1, 1]),
    case("no_ids", |item| item.input + if item.global[0] < 2 { 32 } else { 0 }),
    case("only_xy", LOCAL_XY).shaped([16, 8, 1], [8, 4, 1]),
    case("only_xy", LOCAL_XY).shaped([16, 10, 1], [8, 5, 1]),
    // No walk order lets the walker make these IDs.
    case("only_xy", LOCAL_XY).shaped([14, 10, 1], [7, 5, 1]),
    case("only_xy", LOCAL_XY).shaped([8, 8, 2], [8, 4, 2]),
    case("shape", SHAPE).shaped([8, 4, 6], [4, 2, 6]).with(OFFSET),
    case("shape", SHAPE).shaped([6, 6, 5], [3, 3, 5]).with(OFFSET),
    // Each subgroup is four rows, and its tenth lane is the second in the third of them.
    case("subgroups", |item| 1 + 10 * (item.local[1] / 4 * 4 + 2)).shaped([8, 8, 1], [4, 8, 1]),
    case("variables", |item| DIGITS[item.input as usize & 7] + 207 + item.input),
    case("by_value", |_| 1 + 20 + 300 + 4000 + 50000 - 6 + 700000 + 8000000).with(&[
        ("arguments.c", "1"),
        ("arguments.m", r#"[{ i8 = [20, 0, 0, 0] }, { i32 = [300, 0, 0] }, { u32 = [0, 0, 4000, 0] }, "far", { u64 = 0 }]"#),
        ("arguments.s", "-6"),
        ("arguments.l", "3006477107200000"),
        ("arguments.t", "[0, 0, 8000000]"),
    ]),
    case("local_pointers", |Item { local: [l, ..], .. }| (l ^ 1) + 200 * (l ^ 2) + 30000 * (l ^ 3))
        .with(&[("arguments.bytes", "{ local = 33 }"), ("arguments.vectors", "{ local = 4048 }")]),
    case("private_array", |item| item.input * (item.input % 300)),
    case("recursion", |item| fibonacci(item.input & 3, item.local[0] + 64)),
    case("call", |item| DIGITS[item.input as usize & 7] + 10 * item.local[1] + 200 + 1000 + 80000)
        .shaped([16, 5, 1], [8, 5, 1])
        .with(OFFSET),
    case("print", |item| item.input),
    // The texels' channels count up from 0.
    case("images", |Item { global: [x, ..], .. }| 4 * (x % 4) + 100 * (17 + 4 * x.min(3)) + 40000).with(&[
        ("arguments.in", r#"{ image = "texels", size = [4, 2] }"#),
        ("arguments.given", r#"["nearest", "repeat", "normalized"]"#),
        ("arguments.out", r#"{ image = "copy", size = [4, 1] }"#),
    ]),
];

fn texels(count: u8) -> Vec<f32> {
    (0..count).map(f32::from).collect()
}

impl Case {
    fn run(&self, file: &Dispatch) -> Result<(), String> {
        let [width, height, depth] = self.global;
        let indices = 0..width * height * depth;
        let mut dispatch = (file.clone().set("shader.name", self.kernel))
            .set("work.global", format!("{:?}", self.global))
            .set("work.local", format!("{:?}", self.local))
            .buffer("v", &Vec::from_iter(indices.clone().map(input)))
            .buffer("far", &[50000u32])
            .buffer("texels", &texels(32))
            .buffer("copy", &[0f32; 16]);
        for (key, value) in self.settings {
            dispatch = dispatch.set(key, value);
        }
        let outcome = dispatch
            .run(Mode::Checked)
            .map_err(|error| error.to_string())?;
        if let Some(finding) = outcome.findings().first() {
            return Err(format!("{finding:?}"));
        }
        for (index, actual) in indices.zip(outcome.buffer::<u32>("v").unwrap()) {
            // `only_xy` leaves all but the first layer alone.
            let global = [
                index % width,
                index / width % height,
                index / width / height,
            ];
            let local = std::array::from_fn(|axis| global[axis] % self.local[axis]);
            let expected = match self.kernel == "only_xy" && global[2] > 0 {
                true => input(index),
                false => (self.result)(Item {
                    input: input(index),
                    global,
                    local,
                }),
            };
            if actual != expected {
                return Err(format!("v[{index}] is {actual}, not {expected}"));
            }
        }
        self.check_the_rest(&outcome)
    }

    fn check_the_rest(&self, outcome: &Outcome) -> Result<(), String> {
        let printed = match self.kernel {
            "print" => "122: is -7  | 1.50 0x01a 1,-2 1099511627776%\n",
            _ => "",
        };
        if outcome.printed() != printed {
            return Err(format!("it printed {:?}", outcome.printed()));
        }
        match outcome.buffer::<f32>("copy").unwrap() {
            copy if self.kernel == "images" && copy != texels(16) => {
                Err(format!("it wrote {copy:?}"))
            }
            _ => Ok(()),
        }
    }
}

/// Runs and checks those of the file's kernels that are `chosen`.
pub fn failures(file: &Dispatch, chosen: impl Fn(&str) -> bool) -> Vec<String> {
    let cases = CASES.iter().filter(|case| chosen(case.kernel));
    let failures = cases.filter_map(|case| {
        let cause = case.run(file).err()?;
        Some(format!(
            "{} in groups of {:?}: {cause}",
            case.kernel, case.local
        ))
    });
    failures.collect()
}
