//! Software scoreboard annotations, from Gen12 on.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Swsb {
    pub distance: Option<Distance>,
    pub token: Option<Token>,
}

/// Waits for the `count`th in-order instruction before this one, in `pipe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Distance {
    pub pipe: DistancePipe,
    pub count: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DistancePipe {
    /// The pipe that the instruction's own types imply; on Gen12, the only pipe. On XeHPG, a `send`
    /// that also takes a token can encode no other, and there it means every pipe.
    Inferred,
    All,
    Float,
    Int,
    Long,
    Math,
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub sbid: u8,
    pub mode: TokenMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TokenMode {
    /// This out-of-order instruction takes the token.
    Set,
    /// Waits until the token's holder has read its sources.
    Source,
    /// Waits until the token's holder has written its destination.
    Destination,
}
