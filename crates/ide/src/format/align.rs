//! What lines up from one line to the next, once it is settled where the lines end.

use super::lines::Line;
use super::{WIDTH, Word};
use situa_syntax::LexemeKind;

/// The lines within a bracket are only indented, if lining them up with its first item makes one too long.
pub(super) fn hang_long_brackets(words: &mut [Word], lines: &[Line]) {
    for bracket in lines.iter().filter(|line| line.width() > WIDTH).filter_map(|line| line.bracket) {
        words[bracket].hangs = true;
    }
}

/// Options are read side by side, so adjacent ones of one line each form a table, if that fits.
pub(super) fn tabulate_options(words: &mut [Word], lines: &[Line]) {
    let rows: Vec<_> = lines.iter().map(|line| (line, cells(words, line))).collect();
    for table in rows.chunk_by(|(_, above), (line, own)| !above.is_empty() && !own.is_empty() && !line.follows_blank) {
        let is_regular = table.iter().all(|(_, own)| own.len() == table[0].1.len());
        let mut shifts = vec![0; table.len()];
        let mut paddings = vec![];
        for cell in 0..if is_regular { table[0].1.len() } else { 1 } {
            let before = |(line, own): &(&Line, Vec<usize>), shift| line.column_after(own[cell] - 1) + shift;
            let column = table.iter().zip(&shifts).map(|(row, &shift)| before(row, shift)).max().unwrap_or(0);
            for (row, shift) in table.iter().zip(&mut shifts) {
                let padding = column - before(row, *shift);
                paddings.push((row.1[cell], padding));
                *shift += padding;
            }
        }
        if table.iter().zip(shifts).all(|((line, _), shift)| line.width() + shift <= WIDTH) {
            paddings.into_iter().for_each(|(word, padding)| words[word].padding = padding);
        }
    }
}

/// Of a line that is one option: its `{`, and the start of each member after the first.
fn cells(words: &[Word], line: &Line) -> Vec<usize> {
    let Some([first, _, brace, ..]) = words.get(line.words.clone()) else { return vec![] };
    if (first.lexeme.kind, first.text) != (LexemeKind::Keyword, "option") || brace.closer != Some(line.words.end - 1) {
        return vec![];
    }
    let mut cells = vec![line.words.start + 2];
    let mut at = line.words.start + 4;
    while at < line.words.end {
        cells.extend((words[at].lexeme.starts_item && words[at - 1].text == ";").then_some(at));
        at = words[at].closer.unwrap_or(at) + 1;
    }
    cells
}
