//! Which column each cell of a table is in. Markdown has no cells that span.

use super::{Node, number_in};

const WIDEST_CELL: usize = 20;
/// Further right, no cell spans rows. A few bytes of a page could otherwise widen each of its rows.
const SPANNING_COLUMNS: usize = 20;

/// The places of each row. One that a cell covers from the left or from above is `None`.
pub fn of<'a>(rows: &[Vec<Node<'a>>]) -> Vec<Vec<Option<Node<'a>>>> {
    // For each column, the first row that no earlier cell covers.
    let mut free_from = [0; SPANNING_COLUMNS];
    let mut grid = Vec::new();
    for (number, cells) in rows.iter().enumerate() {
        let mut places = Vec::new();
        for cell in cells {
            while free_from.get(places.len()).is_some_and(|first| *first > number) {
                places.push(None);
            }
            let width = number_in(*cell, "colspan").unwrap_or(1).clamp(1, WIDEST_CELL);
            let height = number_in(*cell, "rowspan").unwrap_or(1);
            for first in free_from.iter_mut().skip(places.len()).take(width) {
                *first = number.saturating_add(height);
            }
            places.push(Some(*cell));
            places.resize(places.len() + width - 1, None);
        }
        grid.push(places);
    }
    grid
}
