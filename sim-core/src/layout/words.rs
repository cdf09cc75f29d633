//! A payload state written as words, such as `persp-pixel source-depth polygons=2`.

use crate::platform::Generation;
use crate::state::{
    ComputePayload, Enable, GeometryPayload, Length, PatchMode, PayloadState, PushSource,
    SimdWidth, Stage, TessControlPayload,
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

    /// Applies words to `state`. What they leave out stays as it is.
    pub fn change(mut state: PayloadState, text: &str) -> Result<Self, WordError> {
        let mut words = Words::new(text);
        let pulled_attributes = read(&mut words, &mut state)?;
        words.finish(state.stage())?;
        Ok(Self {
            state,
            pulled_attributes,
        })
    }

    /// The words that a stage takes, as help writes them.
    pub fn words(stage: Stage) -> Vec<String> {
        let mut state = PayloadState::plain(Generation::ALL[0], stage, SimdWidth::Simd8);
        let mut words = Words::new("");
        read(&mut words, &mut state).expect("no word is given, so none is wrong");
        words.known
    }
}

/// Asks for each of the stage's words. Gives the attributes that are left to be pulled.
fn read(words: &mut Words, state: &mut PayloadState) -> Result<u32, WordError> {
    match state {
        PayloadState::Tcs(payload) => tess_control(words, payload)?,
        PayloadState::Tes(payload) => words.flag("compute-w", &mut payload.w_coordinate)?,
        PayloadState::Gs(payload) => {
            words.count("vertices-in", &mut payload.vertices_in)?;
            words.flag("instanced", &mut payload.instanced)?;
        }
        PayloadState::Fs(payload) => {
            words.count("polygons", &mut payload.polygons)?;
            words.flag("coarse", &mut payload.coarse)?;
            words.flag("attributes-bypass", &mut payload.attributes_bypass)?;
        }
        PayloadState::Cs(payload) => compute(words, payload)?,
        PayloadState::Vs(_)
        | PayloadState::Task(_)
        | PayloadState::Mesh(_)
        | PayloadState::Bs(_) => {}
    }
    for enable in Enable::ALL {
        if let Some(flag) = state.enable_mut(enable) {
            words.flag(enable.word(), flag)?;
        }
    }
    for length in Length::ALL {
        match state.length_mut(length) {
            Some(pairs) if length == Length::UrbRead => words.urb_read_length(pairs)?,
            Some(count) => words.count(length.word(), count)?,
            None => {}
        }
    }
    if let PayloadState::Gs(payload) = state
        && let Some(attributes) = words.number(Length::Attributes.word())?
    {
        payload.urb_read_length =
            GeometryPayload::limited_read_length(payload.urb_read_length, payload.vertices_in);
        return Ok(attributes.saturating_sub(2 * payload.urb_read_length.0));
    }
    Ok(0)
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
    words.count("vertices-in", &mut payload.vertices_in)
}

fn compute(words: &mut Words, payload: &mut ComputePayload) -> Result<(), WordError> {
    if let Some(is_indirect) = words.switch("indirect-data")? {
        payload.push_source = if is_indirect {
            PushSource::Indirect
        } else {
            PushSource::Curbe
        };
    }
    if let Some(all) = words.switch("local-ids")? {
        payload.emit_local_id = [all; 3];
    }
    Ok(())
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

    /// Reads the URB read length, which can also be given as a number of attributes.
    fn urb_read_length(&mut self, pairs: &mut u32) -> Result<(), WordError> {
        let (in_slots, in_pairs) = (Length::Attributes.word(), Length::UrbRead.word());
        *pairs = match (self.number(in_slots)?, self.number(in_pairs)?) {
            (Some(_), Some(_)) => return Err(self.conflict(in_slots, in_pairs)),
            (Some(attributes), None) => attributes.div_ceil(2),
            (None, given) => given.unwrap_or(*pairs),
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
