//! Sums with no rounding but the last, by Shewchuk's expansions.

/// The exact sum of finite numbers, whose partial sums do not overflow.
#[derive(Clone, Debug, Default)]
pub struct ExactSum {
    /// They share no binary digit, and grow in size.
    parts: Vec<f64>,
}

/// The rounded sum, and what rounding took from it.
fn two_sum(x: f64, y: f64) -> (f64, f64) {
    let sum = x + y;
    let of_y = sum - x;
    (sum, (x - (sum - of_y)) + (y - of_y))
}

impl ExactSum {
    pub fn clear(&mut self) {
        self.parts.clear();
    }

    pub fn add(&mut self, mut value: f64) {
        self.parts.retain_mut(|part| {
            (value, *part) = two_sum(value, *part);
            *part != 0.0
        });
        if value != 0.0 {
            self.parts.push(value);
        }
    }

    /// The nearest float, and of two the even one.
    pub fn value(&self) -> f64 {
        let (mut parts, mut sum, mut lost) = (self.parts.iter().rev(), 0.0, 0.0);
        while lost == 0.0
            && let Some(&part) = parts.next()
        {
            (sum, lost) = two_sum(sum, part);
        }
        // What looked like a tie is none if the smaller parts lean the same way.
        let leans = parts.next().is_some_and(|&next| (next < 0.0) == (lost < 0.0));
        let beyond = sum + 2.0 * lost;
        if leans && beyond - sum == 2.0 * lost { beyond } else { sum }
    }
}
