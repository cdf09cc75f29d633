//! OpenGL's enumerants for the types of GLSL.

use gl::types::GLenum;

use super::super::interface::{Dimension, Image, Scalar, Shape};

/// Each scalar, and its vectors of two to four. The last two rows are `ARB_gpu_shader_int64`'s.
const VECTORS: [(Scalar, [GLenum; 4]); 7] = [
    (
        Scalar::FLOAT,
        [gl::FLOAT, gl::FLOAT_VEC2, gl::FLOAT_VEC3, gl::FLOAT_VEC4],
    ),
    (
        Scalar::Float(8),
        [
            gl::DOUBLE,
            gl::DOUBLE_VEC2,
            gl::DOUBLE_VEC3,
            gl::DOUBLE_VEC4,
        ],
    ),
    (
        Scalar::Signed(4),
        [gl::INT, gl::INT_VEC2, gl::INT_VEC3, gl::INT_VEC4],
    ),
    (
        Scalar::Unsigned(4),
        [gl::UNSIGNED_INT, 0x8dc6, 0x8dc7, 0x8dc8],
    ),
    (
        Scalar::Bool,
        [gl::BOOL, gl::BOOL_VEC2, gl::BOOL_VEC3, gl::BOOL_VEC4],
    ),
    (Scalar::Signed(8), [0x140e, 0x8fe9, 0x8fea, 0x8feb]),
    (Scalar::Unsigned(8), [0x140f, 0x8ff5, 0x8ff6, 0x8ff7]),
];
/// The columns and the rows of each matrix, and its types of floats and of doubles.
const MATRICES: [(u32, u32, GLenum, GLenum); 9] = [
    (2, 2, gl::FLOAT_MAT2, gl::DOUBLE_MAT2),
    (3, 3, gl::FLOAT_MAT3, gl::DOUBLE_MAT3),
    (4, 4, gl::FLOAT_MAT4, gl::DOUBLE_MAT4),
    (2, 3, gl::FLOAT_MAT2x3, gl::DOUBLE_MAT2x3),
    (2, 4, gl::FLOAT_MAT2x4, gl::DOUBLE_MAT2x4),
    (3, 2, gl::FLOAT_MAT3x2, gl::DOUBLE_MAT3x2),
    (3, 4, gl::FLOAT_MAT3x4, gl::DOUBLE_MAT3x4),
    (4, 2, gl::FLOAT_MAT4x2, gl::DOUBLE_MAT4x2),
    (4, 3, gl::FLOAT_MAT4x3, gl::DOUBLE_MAT4x3),
];

/// A kind of texture: its target, and its types of sampler for floats, signed and unsigned integers,
/// and depths.
struct Target(GLenum, Dimension, [GLenum; 4]);

/// The rows are in the order of the enumerants for storage images, which run through them for floats,
/// then for signed and then for unsigned integers.
const TARGETS: [Target; 11] = [
    Target(
        gl::TEXTURE_1D,
        Dimension::D1,
        [0x8b5d, 0x8dc9, 0x8dd1, 0x8b61],
    ),
    Target(
        gl::TEXTURE_2D,
        Dimension::D2,
        [0x8b5e, 0x8dca, 0x8dd2, 0x8b62],
    ),
    Target(gl::TEXTURE_3D, Dimension::D3, [0x8b5f, 0x8dcb, 0x8dd3, 0]),
    Target(
        gl::TEXTURE_RECTANGLE,
        Dimension::Rectangle,
        [0x8b63, 0x8dcd, 0x8dd5, 0x8b64],
    ),
    Target(
        gl::TEXTURE_CUBE_MAP,
        Dimension::Cube,
        [0x8b60, 0x8dcc, 0x8dd4, 0x8dc5],
    ),
    Target(
        gl::TEXTURE_BUFFER,
        Dimension::Buffer,
        [0x8dc2, 0x8dd0, 0x8dd8, 0],
    ),
    Target(
        gl::TEXTURE_1D_ARRAY,
        Dimension::D1,
        [0x8dc0, 0x8dce, 0x8dd6, 0x8dc3],
    ),
    Target(
        gl::TEXTURE_2D_ARRAY,
        Dimension::D2,
        [0x8dc1, 0x8dcf, 0x8dd7, 0x8dc4],
    ),
    Target(
        gl::TEXTURE_CUBE_MAP_ARRAY,
        Dimension::Cube,
        [0x900c, 0x900e, 0x900f, 0x900d],
    ),
    Target(
        gl::TEXTURE_2D_MULTISAMPLE,
        Dimension::D2,
        [0x9108, 0x9109, 0x910a, 0],
    ),
    Target(
        gl::TEXTURE_2D_MULTISAMPLE_ARRAY,
        Dimension::D2,
        [0x910b, 0x910c, 0x910d, 0],
    ),
];
const COLOURS: [Scalar; 4] = [
    Scalar::FLOAT,
    Scalar::Signed(4),
    Scalar::Unsigned(4),
    Scalar::FLOAT,
];

pub fn shape(ty: GLenum) -> Option<Shape> {
    let vectors = VECTORS.iter().flat_map(|&(scalar, types)| {
        (1..)
            .zip(types)
            .map(move |(rows, own)| (own, scalar, rows, 1))
    });
    let matrices = MATRICES.iter().flat_map(|&(columns, rows, float, double)| {
        [(float, 4), (double, 8)].map(|(own, size)| (own, Scalar::Float(size), rows, columns))
    });
    let counter = (gl::UNSIGNED_INT_ATOMIC_COUNTER, Scalar::Unsigned(4), 1, 1);
    let mut all = vectors.chain(matrices).chain([counter]);
    let (_, scalar, rows, columns) = all.find(|own| own.0 == ty)?;
    Some(Shape {
        scalar,
        rows,
        columns,
    })
}

impl Target {
    fn image(&self, colour: usize) -> Image {
        let multisampled = [gl::TEXTURE_2D_MULTISAMPLE, gl::TEXTURE_2D_MULTISAMPLE_ARRAY];
        let arrays = [
            gl::TEXTURE_1D_ARRAY,
            gl::TEXTURE_2D_ARRAY,
            gl::TEXTURE_CUBE_MAP_ARRAY,
        ];
        Image {
            dimension: self.1,
            is_array: arrays.contains(&self.0) || self.0 == multisampled[1],
            is_multisampled: multisampled.contains(&self.0),
            is_shadow: colour == 3,
            scalar: COLOURS[colour],
            format: None,
        }
    }
}

pub fn sampler(ty: GLenum) -> Option<Image> {
    let of = |target: &Target| Some(target.image(target.2.iter().position(|&own| own == ty)?));
    TARGETS.iter().find_map(of)
}

pub fn storage_image(ty: GLenum) -> Option<Image> {
    let index = ty.checked_sub(gl::IMAGE_1D)? as usize;
    (ty <= gl::UNSIGNED_INT_IMAGE_2D_MULTISAMPLE_ARRAY)
        .then(|| TARGETS[index % TARGETS.len()].image(index / TARGETS.len()))
}

pub fn target(image: &Image) -> GLenum {
    let kind = |own: &Image| (own.dimension, own.is_array, own.is_multisampled);
    let row = TARGETS
        .iter()
        .find(|row| kind(&row.image(0)) == kind(image));
    row.expect("the image is one that was reflected").0
}

/// The name of a type in GLSL.
pub fn glsl(
    Shape {
        scalar,
        rows,
        columns,
    }: Shape,
) -> String {
    let (name, prefix) = match scalar {
        Scalar::Float(8) => ("double", "d"),
        Scalar::Float(_) => ("float", ""),
        Scalar::Signed(8) => ("int64_t", "i64"),
        Scalar::Signed(_) => ("int", "i"),
        Scalar::Unsigned(8) => ("uint64_t", "u64"),
        Scalar::Unsigned(_) => ("uint", "u"),
        Scalar::Bool => ("bool", "b"),
    };
    match (rows, columns) {
        (1, 1) => name.to_owned(),
        (_, 1) => format!("{prefix}vec{rows}"),
        _ if rows == columns => format!("{prefix}mat{rows}"),
        _ => format!("{prefix}mat{columns}x{rows}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tables_agree_with_the_registry() {
        let kind = |own: Option<Image>| own.map(|own| (target(&own), own.scalar, own.is_shadow));
        let (signed, unsigned) = (Scalar::Signed(4), Scalar::Unsigned(4));
        let cubes = gl::TEXTURE_CUBE_MAP_ARRAY;
        let shadow = kind(sampler(gl::SAMPLER_CUBE_MAP_ARRAY_SHADOW));
        assert_eq!(shadow, Some((cubes, Scalar::FLOAT, true)));
        let rectangle = kind(sampler(gl::INT_SAMPLER_2D_RECT));
        assert_eq!(rectangle, Some((gl::TEXTURE_RECTANGLE, signed, false)));
        let stored = kind(storage_image(gl::UNSIGNED_INT_IMAGE_CUBE_MAP_ARRAY));
        assert_eq!(stored, Some((cubes, unsigned, false)));
        let buffer = kind(storage_image(gl::INT_IMAGE_BUFFER));
        assert_eq!(buffer, Some((gl::TEXTURE_BUFFER, signed, false)));
        assert_eq!(shape(gl::UNSIGNED_INT_VEC3).map(glsl).unwrap(), "uvec3");
        assert_eq!(shape(gl::DOUBLE_MAT4x2).map(glsl).unwrap(), "dmat4x2");
    }
}
