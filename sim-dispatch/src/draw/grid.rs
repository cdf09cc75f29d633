//! Triangles that cover the viewport once, two to each cell of a square grid.

/// The corners of a cell's two triangles.
const CORNERS: [[[u32; 2]; 3]; 2] = [[[0, 0], [1, 0], [0, 1]], [[0, 1], [1, 0], [1, 1]]];

/// Gives each triangle's positions in clip space, row by row.
pub struct Grid {
    cells: u32,
    triangles: std::ops::Range<u32>,
}

impl Grid {
    /// `cells` is the number along each side.
    pub fn new(cells: u32) -> Self {
        let triangles = 0..2 * cells * cells;
        Self { cells, triangles }
    }
}

impl Iterator for Grid {
    type Item = [[f32; 4]; 3];

    fn next(&mut self) -> Option<Self::Item> {
        let (triangle, cells) = (self.triangles.next()?, self.cells);
        let (column, row) = (triangle / 2 % cells, triangle / 2 / cells);
        let along = |line: u32| 2.0 * line as f32 / cells as f32 - 1.0;
        let corners = CORNERS[triangle as usize % 2];
        Some(corners.map(|[x, y]| [along(column + x), along(row + y), 0.5, 1.0]))
    }
}
