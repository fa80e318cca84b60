//! Where lines end: as the modeller wrote, but around braces and in a line that is too long.

use super::lines::Line;
use super::{Gap, WIDTH, Word};

/// Braces hold either one line with their heading, or whole lines of their own.
pub(super) fn settle(words: &mut [Word]) {
    for at in 1..words.len() {
        let (before, word) = (&words[at - 1], &words[at]);
        let ends_heading = word.text == "{" && !word.lexeme.starts_item && !before.is_comment();
        let is_empty = word.text == "}" && before.text == "{";
        let is_within = before.closer.is_some() || matches!(word.text, ")" | "]" | "}");
        if ends_heading || is_empty {
            words[at].gap = Gap::Space;
        } else if is_within {
            words[at].gap = word.gap.min(Gap::Break);
        }
    }
    // Backwards, so that the next word that starts a line is at hand.
    let mut next_line = words.len();
    for at in (0..words.len()).rev() {
        if words[at].text == "{" && words[at].closer.is_some_and(|closer| next_line <= closer) {
            open(words, at);
        }
        next_line = if words[at].gap > Gap::Space { at } else { next_line };
    }
}

/// Gives a body lines of its own.
fn open(words: &mut [Word], opener: usize) {
    let Some(closer) = words[opener].closer else { return };
    let first =
        if words[opener + 1].is_comment() && words[opener + 1].gap == Gap::Space { opener + 2 } else { opener + 1 };
    words[first].gap = Gap::Break;
    words[closer].gap = Gap::Break;
    if let Some(next) = words.get_mut(closer + 1).filter(|next| next.text == "else") {
        next.gap = Gap::Space;
    }
}

/// A line of several items is broken between them, and a line of one has its bodies opened. Tells whether any was.
pub(super) fn break_long_lines(words: &mut [Word], lines: &[Line]) -> bool {
    let mut has_changed = false;
    for line in lines.iter().filter(|line| line.width() > WIDTH) {
        let (mut items, mut bodies) = (vec![], vec![]);
        let mut at = line.words.start;
        while at < line.words.end {
            items.extend(Some(at).filter(|&at| at > line.words.start && words[at].lexeme.starts_item));
            let closer = words[at].closer.filter(|&closer| closer < line.words.end);
            bodies.extend(closer.filter(|&closer| words[at].text == "{" && closer > at + 1).map(|_| at));
            at = closer.unwrap_or(at) + 1;
        }
        has_changed |= !items.is_empty() || !bodies.is_empty();
        if items.is_empty() {
            bodies.into_iter().for_each(|opener| open(words, opener));
        }
        // Each new line takes as many items as fit.
        let mut cut = 0;
        for (&item, next) in items.iter().zip(items.iter().skip(1).copied().chain([line.words.end])) {
            if line.column_after(next - 1) - cut > WIDTH {
                words[item].gap = Gap::Break;
                cut = (line.column_after(item - 1) + 1).saturating_sub(line.indent);
            }
        }
    }
    has_changed
}
