//! What setup makes of a primitive: plane equations over the screen.

use std::sync::Arc;

/// Positions are snapped to this many steps in a pixel.
pub(crate) const SUBPIXELS: i64 = 256;

/// A vertex on the screen.
#[derive(Clone, Copy)]
pub(crate) struct Corner {
    /// The X and Y in subpixels.
    pub at: [i64; 2],
    pub depth: f64,
    /// The reciprocal of W.
    pub rhw: f64,
    /// The barycentric weights of the primitive's second and third vertices. `linear` has them
    /// without perspective.
    pub weights: [f64; 2],
    pub linear: [f64; 2],
}

impl Corner {
    pub fn in_pixels(&self) -> [f64; 2] {
        self.at.map(|at| at as f64 / SUBPIXELS as f64)
    }

    pub fn moved(self, [x, y]: [i64; 2]) -> Self {
        Self {
            at: [self.at[0] + x, self.at[1] + y],
            ..self
        }
    }
}

/// Twice a triangle's area, which is positive if it is clockwise.
pub(crate) fn area([a, b, c]: [[i64; 2]; 3]) -> i64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
}

/// A value at the polygon's origin, and its change with each pixel in X and in Y.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub value: f64,
    pub slopes: [f64; 2],
}

impl Plane {
    /// The plane through `value` at three corners. If they lie on one line, it has the first one's
    /// value everywhere.
    pub fn new(corners: &[Corner; 3], value: impl Fn(&Corner) -> f64) -> Self {
        let [a, b, c] = corners.map(|corner| corner.at.map(|at| at as f64));
        let first = value(&corners[0]);
        let (to_b, to_c) = (value(&corners[1]) - first, value(&corners[2]) - first);
        let scale = match area(corners.map(|corner| corner.at)) {
            0 => 0.0,
            area => SUBPIXELS as f64 / area as f64,
        };
        Self {
            value: first,
            slopes: [
                (to_b * (c[1] - a[1]) - to_c * (b[1] - a[1])) * scale,
                (to_c * (b[0] - a[0]) - to_b * (c[0] - a[0])) * scale,
            ],
        }
    }

    #[inline(always)]
    pub fn at(&self, [x, y]: [f64; 2]) -> f64 {
        self.value + self.slopes[0] * x + self.slopes[1] * y
    }
}

/// What all polygons of one primitive share.
#[derive(Clone)]
pub(crate) struct Surface {
    /// Three values for each component: that at the first vertex, and its changes to the other two
    /// or, with the attributes bypass, its values there. The per-primitive attributes come last.
    pub attributes: Arc<[[u32; 3]]>,
    pub topology_code: u32,
    pub is_back: bool,
    pub layer: u32,
    pub viewport: u32,
    /// The size of coarse pixel that the primitive asks for, as two half floats.
    pub coarse_size: u32,
    pub depth_range: [f32; 2],
    pub falloff: Option<Falloff>,
}

/// The outline, in pixels, of an antialiased line or, if its ends coincide, of a point.
#[derive(Clone, Copy)]
pub(crate) struct Falloff {
    pub ends: [[f64; 2]; 2],
    pub radius: f64,
}

impl Falloff {
    /// The share of a pixel that the outline covers, which falls to nothing over the pixel's width.
    pub fn coverage(&self, pixel: [u32; 2]) -> f32 {
        let [from, to] = self.ends;
        let [x, y] = [0, 1].map(|axis| f64::from(pixel[axis]) + 0.5 - from[axis]);
        let [dx, dy] = [0, 1].map(|axis| to[axis] - from[axis]);
        let (length, ramp) = ((dx * dx + dy * dy).sqrt(), |inside: f64| {
            (inside + 0.5).clamp(0.0, 1.0)
        });
        if length == 0.0 {
            return ramp(self.radius - (x * x + y * y).sqrt()) as f32;
        }
        let (along, across) = ((x * dx + y * dy) / length, (x * dy - y * dx) / length);
        (ramp(self.radius - across.abs()) * ramp(along.min(length - along))) as f32
    }
}

pub(crate) struct Polygon {
    pub surface: Surface,
    /// The origin of the plane equations, in pixels.
    pub origin: [f64; 2],
    pub depth: Plane,
    pub rhw: Plane,
    /// W, if it is the same everywhere, which spares each pixel a division.
    constant_w: Option<f64>,
    /// The barycentrics over W.
    pub perspective: [Plane; 2],
    pub linear: [Plane; 2],
}

impl Polygon {
    pub fn new(surface: Surface, corners: &[Corner; 3]) -> Self {
        let rhw = Plane::new(corners, |corner| corner.rhw);
        Self {
            surface,
            origin: corners[0].in_pixels(),
            depth: Plane::new(corners, |corner| corner.depth),
            rhw,
            constant_w: (rhw.slopes == [0.0; 2] && rhw.value != 0.0).then(|| 1.0 / rhw.value),
            perspective: [0, 1]
                .map(|own| Plane::new(corners, |corner| corner.weights[own] * corner.rhw)),
            linear: [0, 1].map(|own| Plane::new(corners, |corner| corner.linear[own])),
        }
    }

    /// The first barycentric of each point, and the second. The points come as all X, and all Y.
    #[inline(always)]
    pub fn barycentrics<const N: usize>(
        &self,
        [x, y]: [[f64; N]; 2],
        is_linear: bool,
    ) -> [[u32; N]; 2] {
        let (mut planes, mut ws) = (&self.linear, [1.0; N]);
        if let Some(w) = self.constant_w.filter(|_| !is_linear) {
            (planes, ws) = (&self.perspective, [w; N]);
        } else if !is_linear {
            planes = &self.perspective;
            for (lane, w) in ws.iter_mut().enumerate() {
                *w = 1.0 / self.rhw.at([x[lane], y[lane]]);
            }
        }
        let mut values = [[0; N]; 2];
        for (values, plane) in values.iter_mut().zip(planes) {
            for lane in 0..N {
                values[lane] = float_bits(plane.at([x[lane], y[lane]]) * ws[lane]);
            }
        }
        values
    }
}

/// The bits of `value` as a single-precision float, with one canonical NaN, since hosts differ in
/// the NaNs that they make.
#[inline(always)]
pub(crate) fn float_bits(value: f64) -> u32 {
    let single = value as f32;
    if single.is_nan() { f32::NAN } else { single }.to_bits()
}
