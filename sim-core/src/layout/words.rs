//! A payload state written as words, such as `persp-pixel source-depth polygons=2`.

use crate::platform::Generation;
use crate::size::Units32;
use crate::state::{
    Barycentric, BindlessPayload, ComputePayload, FragmentPayload, GeometryPayload, PatchMode,
    PayloadState, PushSource, SimdWidth, Stage, TaskMeshPayload, TessControlPayload,
    TessEvalPayload, VertexPayload,
};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WordError {
    #[error("`{word}` is not a choice for the {stage} stage, which has {}", list(.known))]
    Unknown {
        word: String,
        stage: Stage,
        known: Vec<String>,
    },
    #[error("`{word}` must be written `{name}=N`, with a whole number from 0 up")]
    NotANumber { word: String, name: &'static str },
    #[error("`{word}` must be `{name}`, `{name}=1` or `{name}=0`")]
    NotASwitch { word: String, name: &'static str },
    #[error("`{0}` and `{1}` contradict each other; keep one")]
    Conflict(String, String),
}

fn list(known: &[String]) -> String {
    if known.is_empty() {
        "none".to_owned()
    } else {
        known.join(", ")
    }
}

/// What a list of words asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choices {
    pub state: PayloadState,
    /// The attributes of each vertex that a geometry shader's push limit leaves to be pulled.
    pub pulled_attributes: u32,
}

impl Choices {
    /// Reads words that commas or spaces separate. What they leave out is off, or as Mesa has it.
    pub fn parse(
        generation: Generation,
        stage: Stage,
        simd: SimdWidth,
        text: &str,
    ) -> Result<Self, WordError> {
        Self::change(PayloadState::plain(generation, stage, simd), text)
    }

    /// What the words leave out stays as it is in `state`.
    pub fn change(mut state: PayloadState, text: &str) -> Result<Self, WordError> {
        let mut words = Words::new(text);
        let mut pulled_attributes = 0;
        match &mut state {
            PayloadState::Vs(payload) => {
                words.push_constants(&mut payload.push_constants)?;
                words.urb_read_length(&mut payload.urb_read_length)?;
            }
            PayloadState::Tes(payload) => tess_eval(&mut words, payload)?,
            PayloadState::Tcs(payload) => tess_control(&mut words, payload)?,
            PayloadState::Gs(payload) => pulled_attributes = geometry(&mut words, payload)?,
            PayloadState::Fs(payload) => fragment(&mut words, payload)?,
            PayloadState::Cs(payload) => compute(&mut words, payload)?,
            PayloadState::Task(payload) | PayloadState::Mesh(payload) => {
                words.flag("inline-data", &mut payload.inline_data)?
            }
            PayloadState::Bs(_) => {}
        }
        words.finish(state.stage())?;
        Ok(Self {
            state,
            pulled_attributes,
        })
    }
}

impl PayloadState {
    /// With everything off, or as Mesa always has it.
    pub fn plain(generation: Generation, stage: Stage, simd: SimdWidth) -> Self {
        let (push_constants, urb_read_length, vertices_in, primitive_id) =
            (Units32(0), Units32(0), 3, false);
        let mode = if generation < Generation::Gen12 {
            PatchMode::Single
        } else {
            PatchMode::Multi
        };
        let task_mesh = TaskMeshPayload {
            simd,
            inline_data: false,
        };
        match stage {
            Stage::Vs => Self::Vs(VertexPayload {
                simd,
                push_constants,
                urb_read_length,
            }),
            Stage::Tcs => Self::Tcs(TessControlPayload {
                simd,
                mode,
                vertices_in,
                primitive_id,
                vertex_handles: true,
                push_constants,
            }),
            Stage::Tes => Self::Tes(TessEvalPayload {
                simd,
                primitive_id: true,
                w_coordinate: true,
                push_constants,
                urb_read_length,
            }),
            Stage::Gs => Self::Gs(GeometryPayload {
                simd,
                vertices_in,
                primitive_id,
                vertex_handles: true,
                instanced: false,
                push_constants,
                urb_read_length,
            }),
            Stage::Fs => Self::Fs(FragmentPayload {
                simd,
                polygons: 1,
                barycentrics: [false; _],
                source_depth: false,
                source_w: false,
                position_offset: false,
                sample_mask: false,
                depth_w_planes: false,
                persp_planes: false,
                linear_planes: false,
                sample_offsets: false,
                coarse: false,
                requested_coarse_size: false,
                attributes_bypass: false,
                push_constants,
                primitive_attributes: 0,
                attributes: 0,
            }),
            Stage::Cs => Self::Cs(ComputePayload {
                simd,
                emit_local_id: [false; 3],
                stack_ids: false,
                inline_data: false,
                push_source: PushSource::Curbe,
                cross_thread_read_length: Units32(0),
                per_thread_read_length: Units32(0),
            }),
            Stage::Task => Self::Task(task_mesh),
            Stage::Mesh => Self::Mesh(task_mesh),
            Stage::Bs => Self::Bs(BindlessPayload { simd }),
        }
    }
}

fn tess_control(words: &mut Words, payload: &mut TessControlPayload) -> Result<(), WordError> {
    payload.mode = match (words.switch("single-patch")?, words.switch("multi-patch")?) {
        (Some(single), Some(multi)) if single == multi => {
            return Err(words.conflict("single-patch", "multi-patch"));
        }
        (Some(true), _) | (_, Some(false)) => PatchMode::Single,
        (None, None) => payload.mode,
        _ => PatchMode::Multi,
    };
    words.count("vertices-in", &mut payload.vertices_in)?;
    words.flag("primitive-id", &mut payload.primitive_id)?;
    words.flag("vertex-handles", &mut payload.vertex_handles)?;
    words.push_constants(&mut payload.push_constants)
}

fn tess_eval(words: &mut Words, payload: &mut TessEvalPayload) -> Result<(), WordError> {
    words.flag("primitive-id", &mut payload.primitive_id)?;
    words.flag("compute-w", &mut payload.w_coordinate)?;
    words.push_constants(&mut payload.push_constants)?;
    words.urb_read_length(&mut payload.urb_read_length)
}

/// Gives the attributes that are left to be pulled.
fn geometry(words: &mut Words, payload: &mut GeometryPayload) -> Result<u32, WordError> {
    words.count("vertices-in", &mut payload.vertices_in)?;
    words.flag("primitive-id", &mut payload.primitive_id)?;
    words.flag("vertex-handles", &mut payload.vertex_handles)?;
    words.flag("instanced", &mut payload.instanced)?;
    words.push_constants(&mut payload.push_constants)?;
    words.urb_read_length(&mut payload.urb_read_length)?;
    let Some(attributes) = words.number("attributes")? else {
        return Ok(0);
    };
    payload.urb_read_length =
        GeometryPayload::limited_read_length(payload.urb_read_length, payload.vertices_in);
    Ok(attributes.saturating_sub(2 * payload.urb_read_length.0))
}

fn fragment(words: &mut Words, payload: &mut FragmentPayload) -> Result<(), WordError> {
    let others = [
        ("source-depth", &mut payload.source_depth),
        ("source-w", &mut payload.source_w),
        ("position-offset", &mut payload.position_offset),
        ("sample-mask", &mut payload.sample_mask),
        ("depth-w-planes", &mut payload.depth_w_planes),
        ("persp-planes", &mut payload.persp_planes),
        ("linear-planes", &mut payload.linear_planes),
        ("sample-offsets", &mut payload.sample_offsets),
        ("coarse", &mut payload.coarse),
        ("requested-coarse-size", &mut payload.requested_coarse_size),
        ("attributes-bypass", &mut payload.attributes_bypass),
    ];
    let barycentrics = Barycentric::ALL
        .map(Barycentric::name)
        .into_iter()
        .zip(&mut payload.barycentrics);
    for (name, flag) in barycentrics.chain(others) {
        words.flag(name, flag)?;
    }
    words.count("polygons", &mut payload.polygons)?;
    words.push_constants(&mut payload.push_constants)?;
    words.count("primitive-attributes", &mut payload.primitive_attributes)?;
    words.count("attributes", &mut payload.attributes)
}

fn compute(words: &mut Words, payload: &mut ComputePayload) -> Result<(), WordError> {
    if let Some(all) = words.switch("local-ids")? {
        payload.emit_local_id = [all; 3];
    }
    for (name, flag) in ["local-id-x", "local-id-y", "local-id-z"]
        .into_iter()
        .zip(&mut payload.emit_local_id)
    {
        words.flag(name, flag)?;
    }
    words.flag("stack-ids", &mut payload.stack_ids)?;
    words.flag("inline-data", &mut payload.inline_data)?;
    if let Some(is_indirect) = words.switch("indirect-data")? {
        payload.push_source = if is_indirect {
            PushSource::Indirect
        } else {
            PushSource::Curbe
        };
    }
    words.push_constants(&mut payload.cross_thread_read_length)?;
    words.count("per-thread-data", &mut payload.per_thread_read_length.0)
}

/// The given words, and those that the stage has asked for: any other is a mistake.
struct Words<'a> {
    given: Vec<&'a str>,
    known: Vec<String>,
}

fn name_of(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

impl<'a> Words<'a> {
    fn new(text: &'a str) -> Self {
        let words = text.split(|c: char| c == ',' || c.is_whitespace());
        let given = words.filter(|word| !word.is_empty()).collect();
        Self {
            given,
            known: Vec::new(),
        }
    }

    /// Finds the word whose name is that of `form`, the way that help writes it.
    fn find(&mut self, form: String) -> Result<Option<&'a str>, WordError> {
        let mut found = self
            .given
            .iter()
            .copied()
            .filter(|word| name_of(word) == name_of(&form));
        let first = found.next();
        if let Some((first, other)) = first.zip(found.find(|&word| Some(word) != first)) {
            return Err(WordError::Conflict(first.to_owned(), other.to_owned()));
        }
        if !self.known.contains(&form) {
            self.known.push(form);
        }
        Ok(first)
    }

    fn switch(&mut self, name: &'static str) -> Result<Option<bool>, WordError> {
        let read = |word: &str| match &word[name.len()..] {
            "" | "=1" => Ok(true),
            "=0" => Ok(false),
            _ => Err(WordError::NotASwitch {
                word: word.to_owned(),
                name,
            }),
        };
        self.find(name.to_owned())?.map(read).transpose()
    }

    fn flag(&mut self, name: &'static str, flag: &mut bool) -> Result<(), WordError> {
        self.switch(name)
            .map(|given| *flag = given.unwrap_or(*flag))
    }

    fn number(&mut self, name: &'static str) -> Result<Option<u32>, WordError> {
        let read = |word: &str| {
            let number = word.split_once('=').and_then(|(_, n)| n.parse().ok());
            number.ok_or_else(|| WordError::NotANumber {
                word: word.to_owned(),
                name,
            })
        };
        self.find(format!("{name}=N"))?.map(read).transpose()
    }

    fn count(&mut self, name: &'static str, count: &mut u32) -> Result<(), WordError> {
        self.number(name)
            .map(|given| *count = given.unwrap_or(*count))
    }

    fn push_constants(&mut self, length: &mut Units32) -> Result<(), WordError> {
        self.count("push-constants", &mut length.0)
    }

    fn urb_read_length(&mut self, length: &mut Units32) -> Result<(), WordError> {
        length.0 = match (self.number("attributes")?, self.number("urb-read-length")?) {
            (Some(_), Some(_)) => return Err(self.conflict("attributes", "urb-read-length")),
            (Some(attributes), None) => attributes.div_ceil(2),
            (None, given) => given.unwrap_or(length.0),
        };
        Ok(())
    }

    fn conflict(&self, first: &str, second: &str) -> WordError {
        let as_given = |name: &str| {
            let word = self.given.iter().find(|word| name_of(word) == name);
            word.map_or(name, |word| word).to_owned()
        };
        WordError::Conflict(as_given(first), as_given(second))
    }

    fn finish(self, stage: Stage) -> Result<(), WordError> {
        let Self { given, known } = self;
        let is_known = |word| known.iter().any(|form| name_of(form) == name_of(word));
        match given.into_iter().find(|&word| !is_known(word)) {
            Some(word) => Err(WordError::Unknown {
                word: word.to_owned(),
                stage,
                known,
            }),
            None => Ok(()),
        }
    }
}
