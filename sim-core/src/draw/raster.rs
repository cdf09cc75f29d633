//! The state of the clipper, of setup and of the rasterizer.

#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    pub mode: ClipMode,
    pub perspective_divide: bool,
    pub near: bool,
    pub far: bool,
    /// Whether the near plane is at z = 0, and not at z = -w.
    pub near_at_zero: bool,
    /// Whether a primitive that is wholly outside the viewport is dropped.
    pub viewport_test: bool,
    /// Masks of the eight distances in the two slots after a vertex's positions.
    pub clip_distances: u8,
    pub cull_distances: u8,
    /// Whether the vertices' render target array index is used.
    pub layered: bool,
    /// The viewports. A vertex that names one beyond the list gets the first.
    pub viewports: Vec<Viewport>,
    /// The replicas of primitive replication. A vertex has a position for each, and then its clip
    /// and cull distances.
    pub replicas: Vec<Replica>,
}

/// One of the copies that are drawn of each primitive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replica {
    pub enabled: bool,
    /// The offsets that are added to the primitive's own layer and viewport indices.
    pub layer_offset: u32,
    pub viewport_offset: u32,
}

impl Replica {
    /// The only replica of a primitive that is not replicated.
    pub const ORIGINAL: Self = Self {
        enabled: true,
        layer_offset: 0,
        viewport_offset: 0,
    };
}

impl Clip {
    /// The replicas that are drawn, each with the slot of its position.
    pub fn drawn_replicas(&self) -> impl Iterator<Item = (u32, &Replica)> {
        (1..).zip(&self.replicas).filter(|(_, own)| own.enabled)
    }
}

impl Default for Clip {
    fn default() -> Self {
        Self {
            mode: ClipMode::Normal,
            perspective_divide: true,
            near: true,
            far: true,
            near_at_zero: false,
            viewport_test: true,
            clip_distances: 0,
            cull_distances: 0,
            layered: false,
            viewports: vec![Viewport::default()],
            replicas: vec![Replica::ORIGINAL],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClipMode {
    Normal,
    RejectAll,
    AcceptAll,
}

/// The pixels from `min` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rectangle {
    pub min: [i32; 2],
    pub end: [i32; 2],
}

impl Rectangle {
    /// Every pixel that the hardware can address.
    pub const SCREEN: Self = Self {
        min: [0; 2],
        end: [1 << 14; 2],
    };

    pub fn intersection(self, other: Self) -> Self {
        Self {
            min: [0, 1].map(|axis| self.min[axis].max(other.min[axis])),
            end: [0, 1].map(|axis| self.end[axis].min(other.end[axis])),
        }
    }
}

/// A viewport. The default leaves positions as they are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub scale: [f32; 3],
    pub translate: [f32; 3],
    /// The least and the greatest X, and then Y, before the transform.
    pub guardband: [f32; 4],
    /// The intersection of the viewport's extent, its scissor and the drawing rectangle.
    pub bounds: Rectangle,
    /// What depths are clamped to.
    pub depth_range: [f32; 2],
}

impl Default for Viewport {
    fn default() -> Self {
        Self {
            scale: [1.0; 3],
            translate: [0.0; 3],
            guardband: [-1.0, 1.0, -1.0, 1.0],
            bounds: Rectangle::SCREEN,
            depth_range: [0.0, 1.0],
        }
    }
}

impl Viewport {
    /// OpenGL's transform onto a whole render target, whose first row is at y = -1.
    pub fn covering(width: u16, height: u16) -> Self {
        let half = [f32::from(width) / 2.0, f32::from(height) / 2.0, 0.5];
        let [x, y, _] = half.map(|half| 8192.0 / half.max(1.0));
        Self {
            scale: half,
            translate: half,
            guardband: [-x, x, -y, y],
            bounds: Rectangle {
                min: [0; 2],
                end: [width.into(), height.into()],
            },
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Raster {
    /// Whether front faces wind clockwise, as the render target is seen with its first row on top.
    pub front_is_clockwise: bool,
    /// How front faces and then back faces are drawn.
    pub faces: [Face; 2],
    pub provoking: Provoking,
    pub depth_offset: DepthOffset,
    pub line_width: f32,
    pub last_pixel: bool,
    pub line_stipple: Option<LineStipple>,
    /// The width of points, or `None` if it comes from the vertex.
    pub point_width: Option<f32>,
    pub point_width_range: [f32; 2],
    /// Whether lines, and whether points, are antialiased.
    pub smooth_lines: bool,
    pub smooth_points: bool,
    /// Whether a pixel centre on the edge of a point is inside on the right, and not on the left.
    pub points_keep_right_edge: bool,
    pub sprite_origin_is_lower_left: bool,
    /// The polygon stipple's rows, indexed by Y modulo 32. The highest bit is the leftmost pixel.
    pub polygon_stipple: Option<Box<[u32; 32]>>,
    /// The X and Y of each of 1 to 16 samples, in sixteenths of a pixel.
    pub samples: Vec<[u8; 2]>,
    /// Whether coverage is tested at each sample, and not once at the centre.
    pub multisample: bool,
    pub sample_mask: u16,
    /// Whether all samples of a pixel are covered if the primitive touches it.
    pub conservative: bool,
}

impl Default for Raster {
    fn default() -> Self {
        Self {
            front_is_clockwise: true,
            faces: [Face::Solid; 2],
            provoking: Provoking::default(),
            depth_offset: DepthOffset::default(),
            line_width: 1.0,
            last_pixel: false,
            line_stipple: None,
            point_width: Some(1.0),
            point_width_range: [0.125, 255.875],
            smooth_lines: false,
            smooth_points: false,
            points_keep_right_edge: false,
            sprite_origin_is_lower_left: false,
            polygon_stipple: None,
            samples: vec![[8, 8]],
            multisample: true,
            sample_mask: u16::MAX,
            conservative: false,
        }
    }
}

/// How a triangle is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Face {
    Solid,
    Wireframe,
    Points,
    Culled,
}

/// The vertex of each kind of primitive that flat attributes come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Provoking {
    pub triangle: u8,
    pub line: u8,
    pub fan: u8,
    /// Legacy Bary Assignment Disable: barycentrics and attributes count the vertices from the
    /// provoking one, in winding order.
    pub comes_first: bool,
    /// The provoking vertex of a strip's odd triangles, in place of `triangle`, if `comes_first`.
    pub odd_triangle: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthOffset {
    /// Whether the depth offset applies to each fill mode, indexed by [`Face`].
    pub enabled: [bool; 3],
    pub constant: f32,
    pub scale: f32,
    pub clamp: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineStipple {
    pub pattern: u16,
    pub repeat: u32,
}

/// Where setup finds an attribute of the fragment shader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attribute {
    /// The slot in the vertices' URB entries, whose header and first position are slots 0 and 1.
    pub slot: u32,
    /// Whether a back face takes the next slot instead.
    pub two_sided: bool,
    pub flat: bool,
    /// Whether a point replaces the attribute by the coordinates within the point.
    pub sprite: bool,
    pub overrides: [Option<Override>; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Override {
    Zero,
    One,
    PrimitiveId,
}
