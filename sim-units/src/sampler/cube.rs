//! A cube's faces, in the order +X, -X, +Y, -Y, +Z, -Z.

/// The axis and the sign of each face's s and t.
const FACES: [[(usize, i8); 2]; 6] = [
    [(2, -1), (1, -1)],
    [(2, 1), (1, -1)],
    [(0, 1), (2, 1)],
    [(0, 1), (2, -1)],
    [(0, 1), (1, -1)],
    [(0, -1), (1, -1)],
];

/// The face that a direction points at.
pub(super) fn face(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y {
        2
    } else {
        usize::from(y >= x)
    };
    2 * axis + usize::from(direction[axis] < 0.0)
}

/// Where a direction meets the plane of a face, which spans 0 to 1.
pub(super) fn project(direction: [f32; 3], face: usize) -> [f32; 3] {
    let scale = 0.5 / direction[face / 2].abs();
    let [s, t] = FACES[face].map(|(axis, sign)| direction[axis] * f32::from(sign) * scale + 0.5);
    [s, t, 0.0]
}

/// The face and the texel that lie just over one edge of a face.
pub(super) fn over_edge(from: usize, texel: [i32; 2], size: i32) -> (usize, [u32; 2]) {
    // A point in half texels from the cube's centre, so that faces are at plus or minus `size`.
    let mut point = [if from.is_multiple_of(2) {
        size - 1
    } else {
        1 - size
    }; 3];
    for ((axis, sign), at) in FACES[from].into_iter().zip(texel) {
        point[axis] = (2 * at + 1 - size).clamp(-size, size) * i32::from(sign);
    }
    let to = face(point.map(|at| at as f32));
    (
        to,
        FACES[to].map(|(axis, sign)| (point[axis] * i32::from(sign) + size - 1) as u32 / 2),
    )
}
